"""Any two factors are right. It exits with 42 to accept, and with 43 to reject."""
import sys
from pathlib import Path

number = int(Path(sys.argv[1]).read_text())
factors = [int(word) if word.isdigit() and len(word) < 20 else 0 for word in sys.stdin.buffer.read().split()]
if len(factors) == 2 and min(factors) > 1 and factors[0] * factors[1] == number:
    sys.exit(42)
Path(sys.argv[3], "teammessage.txt").write_text("Print two numbers above 1 whose product is n.")
sys.exit(43)
