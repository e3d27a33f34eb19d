package cluster

import (
	"slices"
)

// table holds one kind's records and their indexes.
type table struct {
	// rows are by namespace, then name.
	rows     map[string]map[string]Record
	troubled map[Key]Record
	linked   map[Key][]Record
	coverage Coverage
	followed bool
}

func newTable() *table {
	return &table{rows: map[string]map[string]Record{}, troubled: map[Key]Record{}, linked: map[Key][]Record{}}
}

// set puts a record under a key, or removes the key where the record is nil. It returns what was there.
func (t *table) set(key Key, record Record) Record {
	names := t.rows[key.Namespace]
	old := names[key.Name]
	if old != nil {
		delete(t.troubled, key)
		t.unlink(old)
		// The key goes too, since it shares its bytes with the old record.
		delete(names, key.Name)
	}
	if record == nil {
		if len(names) == 0 {
			delete(t.rows, key.Namespace)
		}
		return old
	}
	if names == nil {
		names = map[string]Record{}
		t.rows[key.Namespace] = names
	}
	names[key.Name] = record
	if record.troubled() {
		t.troubled[key] = record
	}
	if link := record.link(); link.Name != "" {
		t.linked[link] = append(t.linked[link], record)
	}
	return old
}

func (t *table) unlink(record Record) {
	link := record.link()
	list := t.linked[link]
	i := slices.Index(list, record)
	switch {
	case i < 0:
	case len(list) == 1:
		delete(t.linked, link)
	default:
		t.linked[link] = slices.Delete(list, i, i+1)
	}
}
