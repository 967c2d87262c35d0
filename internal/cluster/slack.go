package cluster

import "time"

// TimerSlack is how late Linux may wake a process of a local cluster. Each busy Go program otherwise wakes
// thousands of times a second, only to look at its own threads.
const TimerSlack = time.Millisecond
