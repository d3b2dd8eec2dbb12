package web

// route is one operation under /api/v1. None is served without a token. Before serve runs, a {session} in the path has been
// found in the token's workspaces, and so has any workspace that the query names.
type route struct {
	method, path string
	serve        func(*call) error
}

// routes is the whole API. Tests hold it to docs/openapi.yaml, and try each with no token, a revoked one and another workspace's.
func routes() []route {
	return []route{
		{"GET", "/token", showToken},
		{"GET", "/sessions", listSessions},
		{"POST", "/sessions", createSession},
		{"GET", "/sessions/{session}", showSession},
		{"POST", "/sessions/{session}/prompts", sendPrompt},
		{"GET", "/sessions/{session}/events", streamEvents},
		{"GET", "/sessions/{session}/approvals", listApprovals},
		{"POST", "/sessions/{session}/approvals/{call}", answerApproval},
		{"POST", "/sessions/{session}/cancel", cancelTurn},

		{"GET", "/sessions/{session}/audit", showAudit},
		{"GET", "/search", search},
		{"GET", "/usage", showUsage},
		{"GET", "/policy", showPolicy},
		{"GET", "/grant", showGrant},
		{"GET", "/memory", listMemory},
		{"GET", "/skills", listSkills},
		{"GET", "/servers", listServers},
		{"GET", "/commands", listCommands},
		{"GET", "/schedules", listSchedules},
	}
}
