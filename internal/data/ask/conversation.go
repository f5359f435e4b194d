package ask

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"crosswire/internal/config/atomicfile"
)

const turnVersion = 1

// A turn is the stored form of an answer, which has been masked.
type turn struct {
	Version int `json:"version"`
	Answer
}

// conversations keeps a folder for each conversation and a numbered file for
// each turn, so that a failed write cannot harm an earlier one. A folder is
// named by the hash of its id, which is the key to reading it.
type conversations struct {
	root string
	mu   sync.Mutex // held while a turn gets its number
}

func (c *conversations) folder(id string) string {
	sum := sha256.Sum256([]byte(id))
	return filepath.Join(c.root, hex.EncodeToString(sum[:16]))
}

// numbers lists a conversation's turns in order.
func (c *conversations) numbers(id string) (numbers []int, _ error) {
	entries, err := os.ReadDir(c.folder(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if n, err := strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json")); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (c *conversations) file(id string, number int) string {
	return filepath.Join(c.folder(id), strconv.Itoa(number)+".json")
}

// last returns up to count answers, oldest first.
func (c *conversations) last(id string, count int) (answers []Answer, _ error) {
	numbers, err := c.numbers(id)
	if err != nil {
		return nil, fmt.Errorf("read the conversation: %w", err)
	}
	for _, number := range numbers[max(0, len(numbers)-count):] {
		text, err := os.ReadFile(c.file(id, number))
		if err != nil {
			return nil, fmt.Errorf("read the conversation: %w", err)
		}
		t, err := decode[turn](string(text))
		if t.Version > turnVersion {
			return nil, fmt.Errorf("turn %d of the conversation is in format %d, from a newer Crosswire", number, t.Version)
		}
		if err != nil || t.Version != turnVersion {
			return nil, fmt.Errorf("turn %d of the conversation is damaged; start a new conversation", number)
		}
		answers = append(answers, t.Answer)
	}
	return answers, nil
}

func (c *conversations) add(id string, answer Answer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	numbers, err := c.numbers(id)
	if err = errors.Join(err, os.MkdirAll(c.folder(id), 0o700)); err != nil {
		return err
	}
	text, err := json.Marshal(turn{turnVersion, answer})
	if err != nil {
		return err
	}
	return atomicfile.Write(c.file(id, slices.Max(append(numbers, 0))+1), append(text, '\n'), 0o600)
}
