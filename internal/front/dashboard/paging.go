package dashboard

import (
	"maps"
	"net/url"
	"strconv"
)

const rowsPerPage = 50

// pager is one page's place in a long list.
type pager struct {
	First, Last, Total int // rows, counted from 1
	Previous, Next     string
	Unit               string // what is counted; the total is then left out, lest it be taken for another
}

// pager reads the page's number from the query. One outside the list gives the nearest page.
func (v *visit) pager(path string, total, size int) pager {
	pages := max(1, (total+size-1)/size)
	number, _ := strconv.Atoi(v.query.Get("page"))
	number = min(max(1, number), pages)
	p := pager{First: (number-1)*size + 1, Last: min(total, number*size), Total: total}
	if number > 1 {
		p.Previous = pageLink(path, v.query, number-1)
	}
	if number < pages {
		p.Next = pageLink(path, v.query, number+1)
	}
	return p
}

func pageLink(path string, query url.Values, number int) string {
	if number == 1 {
		return link(path, query, "page", "")
	}
	return link(path, query, "page", strconv.Itoa(number))
}

// link returns the address with one parameter of the query replaced, or removed by "".
func link(path string, query url.Values, key, value string) string {
	query = maps.Clone(query)
	query.Set(key, value)
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// paged is the rows of one page.
type paged[Row any] struct {
	Rows  []Row
	Pager pager
}

func pageOf[Row any](v *visit, path string, rows []Row) paged[Row] {
	p := v.pager(path, len(rows), rowsPerPage)
	return paged[Row]{rows[p.First-1 : p.Last], p}
}

// convert returns the page with each row turned into what is shown of it.
func convert[From, To any](from paged[From], show func(From) To) paged[To] {
	to := paged[To]{Pager: from.Pager}
	for _, row := range from.Rows {
		to.Rows = append(to.Rows, show(row))
	}
	return to
}
