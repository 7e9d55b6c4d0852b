// Spends its time in hotFunction and in making garbage, for a second.
package main

import "time"

var garbage []byte

//go:noinline
func hotFunction(seed int) int {
	for i := 0; i < 100000; i++ {
		seed = (seed*31 + i) % 1000003
	}
	return seed
}

//go:noinline
func outerFunction(done chan int) {
	seed := 1
	for end := time.Now().Add(time.Second); time.Now().Before(end); {
		seed = hotFunction(seed)
		garbage = make([]byte, 100000)
	}
	done <- seed
}

func main() {
	done := make(chan int)
	go outerFunction(done)
	<-done
}
