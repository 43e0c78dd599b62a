"""Called as: judge.py INPUT ANSWER FEEDBACK_FOLDER. It reads what the student prints, and they read what it prints."""
import sys
from pathlib import Path

ACCEPT, REJECT = 42, 43
secret = int(Path(sys.argv[1]).read_text())


def reject(message):
    Path(sys.argv[3], "teammessage.txt").write_text(message)
    sys.exit(REJECT)


for turn in range(1, 11):
    # The program may print any bytes, or nothing at all.
    line = sys.stdin.buffer.readline(100).strip()
    if not line.isdigit():
        reject(f"Guess {turn} should be a whole number, alone on its line.")
    if int(line) == secret:
        print("correct", flush=True)
        sys.exit(ACCEPT)
    print("higher" if int(line) < secret else "lower", flush=True)
reject("Ten guesses are enough, if each one halves the range that is left.")
