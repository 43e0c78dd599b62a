import sys

labels, guesses = (open(path, "rb").read().split() for path in sys.argv[2:4])
accuracy = sum(label == guess for label, guess in zip(labels, guesses)) / len(labels)
print(1 if accuracy >= 0.95 else max(0, (accuracy - 0.5) / 0.45), f"{accuracy:.0%} right; 95% earns full marks.")
