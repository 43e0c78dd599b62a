numbers <- scan(file("stdin"), quiet = TRUE)
cat(max(numbers), "\n")
