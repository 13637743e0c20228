// Spends its time in C that Go calls, and in Go that this C calls back.
package main

/*
extern void callback(int);
static __attribute__((noinline)) void churn(int n) { for (volatile int i = 0; i < n; i++); }
static __attribute__((noinline)) void work_in_c(int n) { churn(n); callback(n); churn(n); }
*/
import "C"

import (
	"os"
	"strconv"
)

var sink uint32

//go:noinline
func spin(n int) {
	for i := 0; i < n; i++ {
		sink = sink*1000003 + 1
	}
}

//export callback
func callback(n C.int) { spin(int(n)) }

//export run
func run(rounds C.int) {
	for i := 0; i < int(rounds); i++ {
		C.work_in_c(100000)
	}
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	run(C.int(rounds))
}
