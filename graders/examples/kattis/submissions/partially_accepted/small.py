number = int(input())
factor = next(n for n in range(2, 1000) if number % n == 0)
print(factor, number // factor)
