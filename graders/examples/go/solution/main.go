package main

import "fmt"

func main() {
	var largest, number int
	fmt.Scan(&largest)
	for {
		if _, err := fmt.Scan(&number); err != nil {
			break
		}
		if number > largest {
			largest = number
		}
	}
	fmt.Println(largest)
}
