package phrase

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
)

// Grams hashes each three neighbouring characters to two bytes, whatever their letter case and spacing, without repeats.
// A text has every gram of any text that it contains, so an index of them finds part of a word too.
func Grams(texts ...string) (grams []byte) {
	var seen [1 << 16 / 64]uint64
	for _, text := range texts {
		var window uint64
		n := 0
		for _, char := range text {
			if char = folded(char); char == ' ' && window&(1<<21-1) == ' ' {
				continue
			}
			window = (window<<21 | uint64(char)) & (1<<63 - 1)
			if n++; n >= 3 {
				hash := window * 0x9e3779b97f4a7c15 >> 48
				seen[hash/64] |= 1 << (hash % 64)
			}
		}
	}
	for i, word := range seen {
		for ; word != 0; word &= word - 1 {
			grams = binary.BigEndian.AppendUint16(grams, uint16(i*64+bits.TrailingZeros64(word)))
		}
	}
	return grams
}

// Fold makes texts that differ only in letter case the same, character by character.
func Fold(text string) string { return strings.Map(folded, text) }

// folded is the least of the characters that differ from this one only by case.
func folded(char rune) rune {
	if unicode.IsSpace(char) {
		return ' '
	}
	least := char
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}
