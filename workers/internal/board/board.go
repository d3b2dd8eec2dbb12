// Package board keeps the task list and the notes that a session's agents share. It holds
// nothing itself: each call comes with the board, and answers with the next, which the ledger keeps.
// What is on the board is a model's text, and is not trusted.
package board

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	version = 1
	// maxNoteBytes is for all notes together, which every agent's prompt may carry.
	maxNoteBytes, maxNotes = 16_000, 100
)

// Worker serves todo and note.
func Worker() sdk.Worker {
	return sdk.Worker{Tools: []sdk.Tool{changing("todo", setTasks), changing("note", addNote)}}
}

func changing[A any](name string, change func(board *relayed.Board, agent string, args A) (string, error)) sdk.Tool {
	return sdk.NewTool(name, func(_ context.Context, call sdk.Call, args A) (result wire.Result, err error) {
		board := relayed.Board{Version: version}
		if call.Board != nil {
			if err := json.Unmarshal(call.Board, &board); err != nil || board.Version != version {
				return result, fmt.Errorf("this session's task list is of version %d, or damaged, and cannot be changed", board.Version)
			}
		}
		if result.Text, err = change(&board, call.Agent, args); err == nil {
			result.Data, err = json.Marshal(board)
		}
		return result, err
	})
}

func addNote(board *relayed.Board, agent string, args catalog.NoteArgs) (string, error) {
	if text := strings.TrimSpace(args.Text); text != "" {
		board.Notes = append(board.Notes, relayed.Note{Agent: agent, Text: text})
	}
	var all strings.Builder
	size := 0
	for _, note := range board.Notes {
		size += len(note.Text)
		fmt.Fprintf(&all, "- (%s) %s\n", cmp.Or(note.Agent, "main"), note.Text)
	}
	if size > maxNoteBytes || len(board.Notes) > maxNotes {
		return "", fmt.Errorf("the note was not kept: there may be %d notes, of %d bytes in all. Put long findings in your report", maxNotes, maxNoteBytes)
	}
	return cmp.Or(all.String(), "There are no notes."), nil
}
