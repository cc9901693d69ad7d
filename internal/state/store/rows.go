package store

// row is what a query returns for a value of the domain.
type row[T any] interface{ value() T }

func one[T any, R row[T]](r R, err error) (T, error) { return r.value(), err }

func many[T any, R row[T]](rows []R, err error) ([]T, error) {
	values := make([]T, len(rows))
	for i, r := range rows {
		values[i] = r.value()
	}
	return values, err
}
