package rehearsal

// blocks allocates values of one type next to each other.
type blocks[T any] struct {
	all  [][]T
	used int
}

const blockSize = 512

// next returns one that is not in use. It is zero unless used was set back.
func (b *blocks[T]) next() *T {
	if b.used == len(b.all)*blockSize {
		b.all = append(b.all, make([]T, blockSize))
	}
	value := &b.all[b.used/blockSize][b.used%blockSize]
	b.used++
	return value
}
