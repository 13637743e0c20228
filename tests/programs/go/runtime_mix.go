// Keeps Go's runtime busy: garbage, goroutines, growing stacks, preemption, signals, panics and
// the clock. The argument is the number of rounds.
package main

import (
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type node struct {
	left, right *node
	payload     [6]int
}

var sink uint32

//go:noinline
func tree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{left: tree(depth - 1), right: tree(depth - 1)}
}

func garbage() {
	trees := map[string]*node{}
	for i := 0; i < 12; i++ {
		trees[strconv.Itoa(i%4)] = tree(9)
	}
	runtime.GC()
}

// Its frame is cleared by a jump into the runtime's unrolled loop.
//
//go:noinline
func descend(depth int) uint32 {
	var local [60]uint32
	local[depth%60] = uint32(depth)
	if depth > 0 {
		local[0] += descend(depth - 1)
	}
	return local[sink%60]
}

func growth() {
	done := make(chan uint32)
	for i := 0; i < 30; i++ {
		go func() { done <- descend(30) }()
		sink += <-done
	}
}

func pingPong() {
	numbers := make(chan int)
	go func() {
		for i := 0; i < 1000; i++ {
			numbers <- i
		}
		close(numbers)
	}()
	for range numbers {
	}
}

func mix(x uint32) uint32 { return x*1000003 + 1 }

func mixTwice(x uint32) uint32 { return mix(mix(x) >> 3) }

// It makes no call, so only a signal can preempt it.
//
//go:noinline
func spin(n int) {
	x := sink
	for i := 0; i < n; i++ {
		x = mixTwice(x)
	}
	sink = x
}

// A C compiler would give this name to a part of main.
//
//go:noinline
func cold() { spin(100000) }

// A leaf without a frame, whose caller is in the link register when it faults.
//
//go:noinline
func fault(n *node) int { return n.payload[0] }

//go:noinline
func rescue() {
	recover()
	spin(40000)
}

//go:noinline
func survive() {
	defer rescue()
	sink += uint32(fault(nil))
}

func panics() {
	for i := 0; i < 5; i++ {
		survive()
	}
}

func signals() {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGUSR1)
	for i := 0; i < 5; i++ {
		syscall.Kill(os.Getpid(), syscall.SIGUSR1)
		<-caught
	}
	signal.Stop(caught)
}

func clock() {
	for i := 0; i < 1000; i++ {
		atomic.AddUint32(&sink, uint32(time.Now().Nanosecond()))
	}
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	var all sync.WaitGroup
	for _, job := range []func(){garbage, growth, pingPong, cold, panics, signals, clock} {
		all.Add(1)
		go func(job func()) {
			for i := 0; i < rounds; i++ {
				job()
			}
			all.Done()
		}(job)
	}
	all.Wait()
}
