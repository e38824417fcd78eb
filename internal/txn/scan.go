package txn

import (
	"database/sql"
	"encoding/json"
	"fmt"
)

type scanner func(any) error

func (s scanner) Scan(value any) error { return s(value) }

func zeroOnNull(target any) any {
	switch target := target.(type) {
	case *string:
		return plain(target)
	case *int64:
		return plain(target)
	case *int:
		return scanner(func(value any) error {
			number, err := convert[int64](value)
			*target = int(number)
			return err
		})
	case *bool:
		return scanner(func(value any) error {
			number, err := convert[int64](value)
			*target = number != 0
			return err
		})
	case *[]string: // a JSON array
		return scanner(func(value any) error {
			*target = nil
			if text, ok := value.(string); ok && text != "[]" {
				return json.Unmarshal([]byte(text), target)
			}
			return nil
		})
	}
	return target
}

func plain[T any](target *T) sql.Scanner {
	return scanner(func(value any) (err error) {
		*target, err = convert[T](value)
		return err
	})
}

func convert[T any](value any) (T, error) {
	typed, ok := value.(T)
	if !ok && value != nil {
		return typed, fmt.Errorf("the store has a %T where a %T belongs", value, typed)
	}
	return typed, nil
}
