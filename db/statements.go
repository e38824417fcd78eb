package db

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync/atomic"
)

const (
	maxKeptStatements = 200
	maxKeptStatement  = 32 << 10
)

// driverConn is what database/sql uses of the driver's connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type driverStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A keepingConn keeps statements compiled from one transaction to the next. An apply and a watch make many short
// ones, and compiling took a third of their time.
type keepingConn struct {
	driverConn
	idle map[string]driverStmt
	open *atomic.Int32 // counts the connections of its store
}

func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	statement, isKept := c.idle[query]
	delete(c.idle, query)
	if !isKept {
		prepared, err := c.driverConn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		statement = prepared.(driverStmt)
	}
	return &lentStmt{statement, c, query}, nil
}

func (c *keepingConn) dropIdle() (err error) {
	for _, statement := range c.idle {
		err = errors.Join(err, statement.Close())
	}
	clear(c.idle)
	return err
}

func (c *keepingConn) Close() error {
	err := c.dropIdle()
	c.idle = nil
	c.open.Add(-1)
	return errors.Join(err, c.driverConn.Close())
}

// A lentStmt goes back to its connection when it is closed.
type lentStmt struct {
	driverStmt
	conn  *keepingConn
	query string
}

func (s *lentStmt) Close() error {
	idle := s.conn.idle
	if idle == nil || idle[s.query] != nil || len(s.query) > maxKeptStatement {
		return s.driverStmt.Close()
	}
	var err error
	if len(idle) >= maxKeptStatements { // of which many ran only once, as in a migration
		err = s.conn.dropIdle()
	}
	idle[s.query] = s.driverStmt
	return err
}
