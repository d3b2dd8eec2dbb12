package api

import (
	"bulkhead/supervisor/internal/api"
	"bulkhead/workers/catalog/relayed"
)

// These the supervisor reads or makes itself. They are described where they are defined.
type (
	EventType       = api.EventType
	SessionInfo     = api.SessionInfo
	Call            = api.Call
	Approval        = api.Approval
	Access          = api.Access
	Result          = api.Result
	Consulted       = api.Consulted
	Error           = api.Error
	Consult         = api.Consult
	Role            = api.Role
	Open            = api.Open
	Choice          = api.Choice
	Answer          = api.Answer
	Place           = api.Place
	Plan            = api.Plan
	ProjectSettings = api.ProjectSettings
	Status          = api.Status
	WorkerStatus    = api.WorkerStatus
	RuleStatus      = api.RuleStatus
)

// These it passes between the console and a worker.
type (
	Flags      = relayed.Flags
	Attachment = relayed.Attachment
	Undo       = relayed.Undo
	UndoReport = relayed.UndoReport
	Changes    = relayed.Changes
)

// The events of a session, which `run --output stream-json` prints as they are.
const (
	EventSession   = api.EventSession
	EventWarning   = api.EventWarning
	EventRemote    = api.EventRemote
	EventText      = api.EventText
	EventReasoning = api.EventReasoning
	EventRetry     = api.EventRetry
	EventUsage     = api.EventUsage
	EventApproval  = api.EventApproval
	EventSettled   = api.EventSettled
	EventCall      = api.EventCall
	EventProgress  = api.EventProgress
	EventResult    = api.EventResult
	EventMode      = api.EventMode
	EventBoard     = api.EventBoard
	EventNews      = api.EventNews
	EventDone      = api.EventDone
	EventError     = api.EventError
)

// The answers to other requests.
const (
	EventSandbox     = api.EventSandbox
	EventExec        = api.EventExec
	EventExplanation = api.EventExplanation
	EventDiagnosis   = api.EventDiagnosis
	EventProject     = api.EventProject
	EventUndo        = api.EventUndo
	EventStatus      = api.EventStatus
	EventFiles       = EventType("files")
	EventConsulted   = api.EventConsulted
	EventRecorded    = api.EventRecorded
)

// The roles.
const (
	Caller   = api.Caller
	Approver = api.Approver
	Owner    = api.Owner
)

// The choices. Session and Always put the approval's Rule in force.
const (
	Once    = api.Once
	Session = api.Session
	Always  = api.Always
	No      = api.No
)

// Program returns the path of one of Bulkhead's programs, such as "bulkhead-worker". It may not be installed.
func Program(name string) (string, error) {
	named, err := api.Programs()
	if err != nil {
		return "", err
	}
	return named(name), nil
}
