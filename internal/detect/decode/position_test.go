package decode

import (
	"math/rand/v2"
	"testing"
)

func TestPositionsReadBackAsAdded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var packed positions
	var plain []position
	for at := 0; len(plain) < 20_000; at = max(at+[]int{1, 1, 3, 6, 120, 5000, -40}[r.IntN(7)], 0) {
		packed.add(whole(at) + 1)
		plain = append(plain, whole(at)+1)
		end := at + r.IntN(2)*r.IntN(50)
		for packed.addRange(at, end); at < end; at++ {
			plain = append(plain, whole(at))
		}
	}
	for i, want := range plain {
		if got := packed.get(i); got != want {
			t.Fatalf("position %d is %d, want %d", i, got, want)
		}
	}
}
