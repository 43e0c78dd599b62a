numbers <- scan(file("stdin"), quiet = TRUE)
cat(max(0, numbers), "\n")
