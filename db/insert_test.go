package db_test

import (
	"fmt"
	"testing"

	"github.com/state/state/db"
)

func TestInsertedRowsKeepTheirValuesAndOrder(t *testing.T) {
	type row struct {
		N, Same int
		Rare    string
	}
	for _, count := range []int{1, 32, 33, 1024, 2500} {
		write(t, newStore(t, db.Options{}), func(tx *db.Tx) {
			tx.Exec(`CREATE TABLE parent (n INTEGER UNIQUE, same, rare)`)
			tx.Exec(`CREATE TABLE child (n REFERENCES parent (n))`)
			var rows []row
			for n := range count {
				rows = append(rows, row{N: n, Same: 7})
				if n%700 == 31 {
					rows[n].Rare = "rare"
				}
				tx.Insert(`INSERT INTO parent (n, same, rare)`, n, 7, db.Null(rows[n].Rare))
				tx.Insert(`INSERT INTO child (n)`, n)
			}
			want(t, fmt.Sprint(db.All[row](tx.Query(`SELECT * FROM parent ORDER BY rowid`))), fmt.Sprint(rows))
			want(t, db.One[int](tx.Query(`SELECT count(*) FROM child`)), count)
		})
	}
}

func TestARowThatWasStillWaitingFailsItsTransaction(t *testing.T) {
	err := newStore(t, db.Options{}).Write(t.Context(), func(tx *db.Tx) error {
		tx.Insert(`INSERT INTO nowhere (n)`, 1)
		return nil
	})
	wantError(t, err, "no such table")
}
