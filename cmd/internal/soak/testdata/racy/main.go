// Command racy has a data race, to show that the detector's reports reach the soak.
package main

func main() {
	count, done := 0, make(chan struct{})
	go func() {
		count++
		close(done)
	}()
	count++
	<-done
}
