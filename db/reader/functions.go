package reader

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"

	"modernc.org/sqlite"

	"github.com/state/state/internal/version"
)

// readerDriver names a driver with our functions. No other connection of the process has them, so no view can.
var readerDriver = sync.OnceValue(func() string {
	const name = "state-reader"
	const anyCount = -1
	withFunctions := &sqlite.Driver{}
	withFunctions.MustRegisterDeterministicScalarFunction("version_cmp", anyCount, compareVersions)
	sql.Register(name, withFunctions)
	return name
})

// compareVersions is version_cmp(a, b[, manager]). As SQL's own functions do, it gives NULL for NULL.
func compareVersions(_ *sqlite.FunctionContext, arguments []driver.Value) (driver.Value, error) {
	if len(arguments) != 2 && len(arguments) != 3 {
		return nil, errors.New("version_cmp takes two versions, and then may take dpkg, rpm or apk")
	}
	texts := []string{"", "", "dpkg"}
	for i, argument := range arguments {
		switch value := argument.(type) {
		case nil:
			return nil, nil
		case float64:
			return nil, fmt.Errorf("version_cmp was given the number %v, which may have lost a zero: quote it", value)
		case []byte:
			texts[i] = string(value)
		default:
			texts[i] = fmt.Sprint(value)
		}
	}
	order, err := version.Compare(texts[2], texts[0], texts[1])
	return int64(order), err
}
