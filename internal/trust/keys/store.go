package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// MarshalPublic returns the public halves of keys as a plain JWK Set.
func MarshalPublic(keys []Key) ([]byte, error) { return marshal(file{}, Public(keys)) }

// Create writes a new file that only its owner can read. If the path is taken,
// the error is fs.ErrExist.
func Create(path string, keys ...Key) error {
	return writeNew(path, func() ([]Key, error) { return keys, nil })
}

// Update replaces the keys in a file that Create wrote with what change makes of
// them. After an error the file is as it was.
func Update(path string, change func([]Key) ([]Key, error)) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return fmt.Errorf("read keys: %w", err)
	}
	// The draft is made before the file is read, so it also keeps a second
	// update from losing this one's key.
	draft := path + ".new"
	err = writeNew(draft, func() ([]Key, error) {
		old, err := loadOwn(path)
		if err != nil {
			return nil, err
		}
		return change(old)
	})
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%q is in the way: unless another update is running, remove it", draft)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}

// loadOwn refuses a file in another format, which other programs may rely on.
func loadOwn(path string) ([]Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read keys: %w", err)
	}
	var f file
	if text, err = withoutBOM(text); err != nil || json.Unmarshal(text, &f) != nil || f.Version == 0 {
		return nil, fmt.Errorf("%q was not written by `crosswire key generate`, and is left as it is", path)
	}
	return Load(path)
}

func writeNew(path string, content func() ([]Key, error)) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write keys: %w", err)
	}
	var text []byte
	keys, err := content()
	if err == nil {
		text, err = Marshal(keys)
	}
	if err == nil {
		_, err = f.Write(text)
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
