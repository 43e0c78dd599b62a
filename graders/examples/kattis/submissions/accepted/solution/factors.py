number = int(input())
factor = next(n for n in range(2, number) if number % n == 0)
print(number // factor, factor)
