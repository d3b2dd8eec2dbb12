package show

import (
	"fmt"

	"bulkhead/workers/catalog/relayed"
)

// DoctorRow is a line of a diagnosis that the supervisor does not make, and that stops no session.
type DoctorRow struct {
	name, text string
	warns      bool
}

// StoreRows describes the store, if it was asked.
func StoreRows(s *relayed.StoreStatus) []DoctorRow {
	if s == nil {
		return nil
	}
	text := s.Problem
	if text == "" {
		text = fmt.Sprintf("%s, %s\nmemories: %d, indexed files: %d", s.Engine, s.Place, s.Memories, s.Files)
	}
	if s.Password {
		text += "\nThe store worker holds the database's password. No other worker does."
	}
	if s.Unverified {
		text += "\nThe server's identity is not checked, so anyone on the way can pose as it. Use sslmode=verify-full."
	}
	return []DoctorRow{{"store", text, s.Problem != "" || s.Unverified}}
}
