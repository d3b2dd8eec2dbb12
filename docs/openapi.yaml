openapi: 3.0.3
info:
  title: Bulkhead
  version: "1"
  description: |
    The API of `bulkhead serve`. Every route under /api/v1 needs `Authorization: Bearer TOKEN`, with a token from
    `bulkhead token create NAME`. Bodies are JSON, sent with `Content-Type: application/json`.

    A whole task:

    1. `POST /api/v1/sessions` with `{}`. Keep the answer's `id`.
    2. `POST /api/v1/sessions/{session}/prompts` with `{"text": "Make the tests pass"}`.
    3. `GET /api/v1/sessions/{session}/events`, and read each `data:` line as an Event.
    4. For an event of type `approval`, `POST /api/v1/sessions/{session}/approvals/{call}` with `{"choice": "once"}`.
       `{call}` is the event's `call.id`.
    5. The event of type `done` ends the turn, and `done.text` is the answer. The session then takes the next prompt.

    A later release may add members to any answer, and types of event. Text in an answer may come from a model or a file: show it as text.
servers:
  - url: /
security:
  - token: []
paths:
  /healthz:
    get:
      operationId: health
      summary: Say that the server is up
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {type: string, enum: [ok]}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/token:
    get:
      operationId: showToken
      summary: Describe the token of this request
      responses:
        "200":
          description: The most that it gets.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions:
    get:
      operationId: listSessions
      summary: List the sessions of the token's workspaces, the one written last first
      parameters:
        - $ref: "#/components/parameters/Workspace"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [sessions, total]
                properties:
                  sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}
                  total: {type: integer, description: How many there are on all pages.}
                  partial: {type: boolean, description: "The shared store did not answer, so other servers' sessions are left out."}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createSession
      summary: Make a session
      description: It starts no process. A fault in the server's settings, such as a missing key, shows in the `done` of the first prompt.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                workspace: {type: string, description: "One of the token's, as GET /api/v1/token spells it. By default the first."}
                profile: {$ref: "#/components/schemas/Profile"}
            example: {}
      responses:
        "201":
          description: The new session. Its profile is the token's, unless the request or the server has a stricter one.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      operationId: showSession
      summary: Describe a session
      responses:
        "200":
          description: The session as it is now.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}/prompts:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      operationId: sendPrompt
      summary: Start a turn, or run a slash command
      description: |
        The answer comes at once, and the turn goes on with no client. Its events are one `prompt`, then any others, and last
        exactly one `done`. That also holds for a slash command (`/help` lists them), a failure, and a server that was killed.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [text]
              properties:
                text: {type: string, minLength: 1, description: "At most 2 MiB. `!` and `@` mean nothing special."}
            example: {text: Make the tests pass}
      responses:
        "202":
          description: The turn has begun.
          content:
            application/json:
              schema:
                type: object
                required: [event_id]
                properties:
                  event_id: {type: integer, format: int64, description: "The id of its `prompt` event. As Last-Event-ID it gives the rest of this turn."}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409":
          description: A turn is running. Wait for its `done`, or cancel it.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Error"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}/events:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      operationId: streamEvents
      summary: Follow a session's events
      description: |
        Server-sent events, from the session's first unless Last-Event-ID says otherwise. Each has an `id:` line, and one `data:` line with
        the JSON of an Event (`#/components/schemas/Event`). Ids count from 1 with no gaps, also across restarts of the server.
        A line that begins with `:` only keeps the connection alive.

        The stream stays open after a `done`, for the next turn. It ends when the token is revoked, when the client has read nothing
        for a minute, and for a session of the terminal after its last event.
      parameters:
        - {name: Last-Event-ID, in: header, description: Send only the events after this one., schema: {type: integer, format: int64, minimum: 0}}
        - {name: after, in: query, description: The same. The header wins., schema: {type: integer, format: int64, minimum: 0}}
        - {name: follow, in: query, description: "With false, the stream ends after the events so far.", schema: {type: boolean, default: true}}
      responses:
        "200":
          description: The stream.
          content:
            text/event-stream:
              schema: {type: string}
              example: |
                id: 3
                data: {"id":3,"time":"2026-01-02T03:04:05Z","type":"text","text":"Hello"}

        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}/approvals:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      operationId: listApprovals
      summary: List the approvals that wait for an answer
      description: One waits for up to 12 hours, whether or not a client is connected.
      responses:
        "200":
          description: The `approval` event of each, the oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [approvals]
                properties:
                  approvals: {type: array, items: {$ref: "#/components/schemas/Event"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}/approvals/{call}:
    parameters:
      - $ref: "#/components/parameters/Session"
      - {name: call, in: path, required: true, description: "The `call.id` of the `approval` event.", schema: {type: string}, example: c1}
    post:
      operationId: answerApproval
      summary: Answer an approval
      description: An approval that has been answered, or whose turn is over, gives 404.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [choice]
              properties:
                choice:
                  type: string
                  enum: ["once", "session", "no"]
                  description: "`once` allows this call. `session` also puts `approval.rule` in force for this session. `no` refuses it."
                note:
                  type: string
                  description: "At most 256 KiB. With `no` it goes to the model. With `once` it is the answer to `ask_user`, or the edited plan of `exit_plan_mode`."
            example: {choice: once}
      responses:
        "204": {description: The answer was taken.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}/cancel:
    parameters:
      - $ref: "#/components/parameters/Session"
    post:
      operationId: cancelTurn
      summary: Interrupt the turn
      responses:
        "204": {description: "A `done` follows, if a turn was running."}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/sessions/{session}/audit:
    parameters:
      - $ref: "#/components/parameters/Session"
    get:
      operationId: showAudit
      summary: List what a session did and was refused, and check its ledger's chain
      parameters:
        - {name: after, in: query, description: "The `record` of the last step that you have.", schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: About 500 steps. The whole ledger is checked each time.
          content:
            application/json:
              schema:
                type: object
                required: [verification, steps, more]
                properties:
                  verification:
                    type: object
                    required: [records]
                    properties:
                      records: {type: integer, description: How many good records come before any bad one.}
                      problem: {type: string, description: Names the first bad record. A whole ledger has none.}
                  steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
                  more: {type: boolean}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/search:
    get:
      operationId: search
      summary: Find plain text in prompts and answers, whatever its letter case and spacing
      parameters:
        - $ref: "#/components/parameters/Workspace"
        - {name: q, in: query, required: true, description: At most 500 bytes., schema: {type: string, minLength: 1}, example: tests}
      responses:
        "200":
          description: Up to 200 hits, from the sessions written last.
          content:
            application/json:
              schema:
                type: object
                required: [hits, more]
                properties:
                  hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
                  more: {type: boolean}
                  partial: {type: boolean, description: Some or all hits of other servers are left out. The log says why.}
                  problem: {type: string, description: Names what could not be read.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/usage:
    get:
      operationId: showUsage
      summary: Sum tokens and cost by day, model and session
      parameters:
        - $ref: "#/components/parameters/Workspace"
        - {name: days, in: query, description: Today and the days before it., schema: {type: integer, minimum: 1, maximum: 366, default: 30}}
        - {name: utc_offset, in: query, description: "The minutes east of UTC at which days are counted.", schema: {type: integer, minimum: -840, maximum: 840, default: 0}}
      responses:
        "200":
          description: Every day, the oldest first, and the 20 dearest models and sessions.
          content:
            application/json:
              schema:
                type: object
                required: [total, days, models, sessions]
                properties:
                  total: {$ref: "#/components/schemas/Usage"}
                  days: {type: array, items: {$ref: "#/components/schemas/Share"}}
                  models: {type: array, items: {$ref: "#/components/schemas/Share"}}
                  sessions: {type: array, items: {$ref: "#/components/schemas/Share"}}
                  problem: {type: string, description: Names what could not be read.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/policy:
    get:
      operationId: showPolicy
      summary: Show the matrix, each tool's row, and the sandbox that a new session would get
      parameters:
        - $ref: "#/components/parameters/OneWorkspace"
      responses:
        "200":
          description: The policy, before any rule or hook.
          content:
            application/json:
              schema:
                type: object
                required: [profile, sandbox, profiles, matrix, tools, internal]
                properties:
                  profile: {$ref: "#/components/schemas/Profile"}
                  sandbox: {$ref: "#/components/schemas/Isolation"}
                  warnings: {type: array, items: {type: string}}
                  profiles: {type: array, items: {$ref: "#/components/schemas/Profile"}}
                  matrix: {type: array, items: {$ref: "#/components/schemas/Judged"}}
                  tools: {type: array, items: {$ref: "#/components/schemas/Judged"}}
                  internal: {type: array, items: {type: string}, description: The workers that no model can call.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/grant:
    get:
      operationId: showGrant
      summary: Show how a tool's calls are decided, and all that its worker gets
      parameters:
        - $ref: "#/components/parameters/OneWorkspace"
        - {name: tool, in: query, description: "A tool, an internal worker, or the `worker` of a server in use.", schema: {type: string, default: bash}}
      responses:
        "200":
          description: As `bulkhead policy explain --json`, with no value for any variable.
          content:
            application/json:
              schema:
                type: object
                required: [tool, worker, effects, profile, verdict, reason, together, sandbox, grant, reach]
                properties:
                  tool: {type: string}
                  worker: {type: string}
                  effects: {type: array, items: {type: string}}
                  profile: {$ref: "#/components/schemas/Profile"}
                  verdict: {type: string, enum: [allow, ask, deny]}
                  reason: {type: string}
                  rules: {type: array, items: {type: string}}
                  together: {type: boolean}
                  sandbox: {$ref: "#/components/schemas/Isolation"}
                  grant: {type: object, description: "Its `mounts`, the names in its `env`, and whether it may `exec` and has `egress`."}
                  relayed: {type: array, items: {type: string}, description: "What the supervisor connects the worker to, beside its grant."}
                  reach: {type: array, items: {$ref: "#/components/schemas/Fact"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/memory:
    get:
      operationId: listMemory
      summary: List what a new session is told to remember
      parameters:
        - $ref: "#/components/parameters/OneWorkspace"
      responses:
        "200":
          description: The workspace's memories and the user's, the oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [memories]
                properties:
                  memories: {type: array, items: {$ref: "#/components/schemas/Memory"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/skills:
    get:
      operationId: listSkills
      summary: List the skills that a session can load
      parameters:
        - $ref: "#/components/parameters/OneWorkspace"
      responses:
        "200":
          description: The skills.
          content:
            application/json:
              schema:
                type: object
                required: [skills]
                properties:
                  skills: {type: array, items: {$ref: "#/components/schemas/Skill"}}
                  problem: {type: string, description: Why the pins could not be read.}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/servers:
    get:
      operationId: listServers
      summary: List the MCP servers and plugins, and start none
      parameters:
        - $ref: "#/components/parameters/OneWorkspace"
      responses:
        "200":
          description: The servers. A command's arguments and an address's path are left out.
          content:
            application/json:
              schema:
                type: object
                required: [servers]
                properties:
                  servers: {type: array, items: {$ref: "#/components/schemas/Server"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/commands:
    get:
      operationId: listCommands
      summary: List the slash commands that a prompt may be
      parameters:
        - $ref: "#/components/parameters/OneWorkspace"
      responses:
        "200":
          description: The commands.
          content:
            application/json:
              schema:
                type: object
                required: [commands]
                properties:
                  commands: {type: array, items: {$ref: "#/components/schemas/Command"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/schedules:
    get:
      operationId: listSchedules
      summary: List the scheduled jobs of the token's workspaces
      parameters:
        - $ref: "#/components/parameters/Workspace"
      responses:
        "200":
          description: The jobs, by name.
          content:
            application/json:
              schema:
                type: object
                required: [schedules]
                properties:
                  schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Session: {name: session, in: path, required: true, description: "A session's `id`.", schema: {type: string}}
    Workspace: {name: workspace, in: query, description: Only this one of the token's workspaces., schema: {type: string}}
    OneWorkspace: {name: workspace, in: query, description: One of the token's workspaces. By default the first., schema: {type: string}}
  responses:
    Unavailable:
      description: No supervisor could make the report, as with faulty settings or no sandbox. The message says why.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unauthorized:
      description: The token is missing, unknown or revoked.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Forbidden:
      description: That is beyond the token, or the request's Host or Origin is not the server's.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    NotFound:
      description: There is no such thing in the token's workspaces.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Error:
      description: 400 for bad input, 403 for a foreign Host or Origin, 413 for a body over 4 MiB, 415 for one that is not JSON, 429 with Retry-After at a limit, 500 for the server's own fault.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [message]
          properties:
            message: {type: string, description: Lines after the first are hints.}
    Profile:
      type: string
      enum: [minimal, ask, write]
      description: What runs unasked. With `minimal` reading asks too, with `ask` edits and commands do, and with `write` they do not.
    Token:
      type: object
      required: [name, created, workspaces, profile]
      properties:
        name: {type: string}
        created: {type: string, format: date-time}
        workspaces: {type: array, items: {type: string}}
        profile: {$ref: "#/components/schemas/Profile"}
        hosts: {type: array, items: {type: string}, description: "What its sessions may connect to, beside the server's own hosts."}
        max_cost: {type: number, description: US dollars for each prompt.}
    Session:
      type: object
      required: [id, workspace, started, updated, state, read_only, last_event_id]
      properties:
        id: {type: string}
        name: {type: string}
        workspace: {type: string}
        creator: {type: string, description: "Such as `token:laptop`. A session of the terminal has none."}
        profile: {$ref: "#/components/schemas/Profile"}
        model: {type: string}
        prompt: {type: string, description: The start of the first prompt.}
        started: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        state: {type: string, enum: [idle, running, waiting, elsewhere], description: "`waiting` has an approval open, and `elsewhere` goes with `server`."}
        server: {type: string, description: "Another server that shares the store, whose session this is. Only that server can open it."}
        read_only: {type: boolean, description: "It was opened in a terminal, or with more than this token has."}
        last_event_id: {type: integer, format: int64}
    Event:
      type: object
      required: [id, time, type]
      properties:
        id: {type: integer, format: int64, minimum: 1}
        time: {type: string, format: date-time}
        type:
          type: string
          enum: [prompt, session, text, reasoning, retry, usage, approval, call, settled, progress, result, warning, note, mode, board, news, done]
          description: |
            | Type | Members | Meaning |
            |---|---|---|
            | prompt | text | A turn begins. |
            | session | session | The model and the sandbox of this turn. Show any `sandbox.gaps`. |
            | text, reasoning | text | A piece of the answer, or of the reasoning. |
            | retry | retry | The pieces since the last `usage` are withdrawn. |
            | usage | usage | One answer of the model is whole. |
            | approval | call, approval | The call waits for an answer. A `call` or `settled` with the same `call.id` closes it, and so does `done`. |
            | call | call | A call was allowed or denied. |
            | settled | call | A question that was not about a tool call is over. |
            | progress | call, text | Output of a running call, up to 1 MiB for each. |
            | result | call, result | What the model is told of a call. |
            | warning | text | Something that the user should know. |
            | note | text | What a slash command says, as plain text. |
            | mode | text | The mode from now on. |
            | board, news | board, news | The task list, and news such as a compaction. |
            | done | done | The turn is over. |
        text: {type: string}
        agent: {type: string, description: "Set on a subagent's events, to the id of its `task` call."}
        session: {$ref: "#/components/schemas/Opened"}
        retry:
          type: object
          properties:
            reason: {type: string}
            attempt: {type: integer}
            delay_ms: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        call: {$ref: "#/components/schemas/Call"}
        approval:
          type: object
          required: [rule]
          properties:
            rule: {type: string, description: "What the choice `session` would allow. If empty, that choice counts as `once`."}
            grant: {type: object, description: What the call's sandbox can touch.}
        result:
          type: object
          required: [text, ms]
          properties:
            text: {type: string}
            is_error: {type: boolean}
            ms: {type: integer}
            image_count: {type: integer}
        board: {type: object}
        news: {type: object}
        done: {$ref: "#/components/schemas/Done"}
    Opened:
      type: object
      required: [id, workspace, profile, provider, model, sandbox]
      properties:
        id: {type: string}
        name: {type: string}
        resumed: {type: boolean}
        workspace: {type: string}
        profile: {$ref: "#/components/schemas/Profile"}
        provider: {type: string}
        model: {type: string}
        mode: {type: string, enum: [chat, plan, agent]}
        side_jobs: {type: array, items: {type: string}}
        sandbox: {$ref: "#/components/schemas/Isolation"}
    Call:
      type: object
      description: A tool call as Bulkhead judged it, never the model's account of it.
      required: [id, tool]
      properties:
        id: {type: string}
        tool: {type: string}
        agent: {type: string}
        auto: {type: boolean, description: Bulkhead added it to the model's.}
        args: {type: object, description: Exactly what runs.}
        change:
          type: object
          description: What a write or an edit does.
          required: [path]
          properties:
            path: {type: string}
            before: {type: string, description: A hash. A new file has none.}
            after: {type: string}
            diff: {type: string, description: In unified form.}
        verdict: {type: string, enum: [allow, deny, ask]}
        reason: {type: string}
    Usage:
      type: object
      required: [requests, input_tokens, output_tokens, cost_usd]
      properties:
        requests: {type: integer}
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cache_read_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        reasoning_tokens: {type: integer}
        cost_usd: {type: number}
        context_window: {type: integer}
        aside: {type: boolean, description: The request did not carry the conversation.}
        unpriced: {type: boolean, description: The cost leaves out a model whose price is not known.}
    Done:
      type: object
      required: [stop, usage, refused]
      properties:
        stop: {type: string, enum: [done, limit, interrupted, failed]}
        text: {type: string, description: The model's last answer.}
        reason: {type: string, description: "Why, for any `stop` but `done`."}
        unverified: {type: array, items: {type: string}, description: What the turn left open or unchecked.}
        usage: {$ref: "#/components/schemas/Usage"}
        refused: {type: integer, description: How many calls needed an approval and got none.}
        changes: {type: object, description: The files that the turn changed.}
    Isolation:
      type: object
      required: [backend, strength]
      properties:
        backend: {type: string}
        strength: {type: string}
        layers: {type: array, items: {type: string}}
        gaps: {type: array, items: {type: string}, description: What is not protected.}
        limits: {type: string}
        fix: {type: string}
    Step:
      type: object
      description: A call with its result, a connection with its end, or another record. A text is cut at 4,000 characters, and then ends in an ellipsis.
      required: [record, time, kind, subject]
      properties:
        record: {type: integer, description: Its line in the ledger.}
        time: {type: string, format: date-time}
        kind: {type: string, enum: [open, prompt, call, file, host, done, note]}
        agent: {type: string}
        name: {type: string, description: "By kind: the profile, nothing, the tool, what happened to the file, the worker, the `stop`, or the record's kind."}
        subject: {type: string}
        refused: {type: boolean}
        failed: {type: boolean}
        reason: {type: string, description: "For a file, what could run it later."}
        answer: {type: string, description: "The user's choice, if the user was asked."}
        args: {type: string}
        diff: {type: string}
        result: {type: string}
        ms: {type: integer}
        added: {type: integer}
        removed: {type: integer}
        sent: {type: integer, format: int64}
        received: {type: integer, format: int64}
        sandbox: {$ref: "#/components/schemas/Isolation"}
    Hit:
      type: object
      required: [id, time, from, excerpt]
      properties:
        id: {type: string, description: The session's.}
        name: {type: string}
        time: {type: string, format: date-time}
        from: {type: string, enum: [user, assistant]}
        excerpt: {type: string}
        server: {type: string, description: Set if the session is on another server that shares the store.}
    Share:
      type: object
      required: [name, usage]
      properties:
        name: {type: string, description: "A date, a model, or a session's name or first prompt."}
        id: {type: string, description: A session's.}
        usage: {$ref: "#/components/schemas/Usage"}
    Judged:
      type: object
      required: [effects, verdicts, together]
      properties:
        name: {type: string}
        worker: {type: string}
        effects: {type: array, items: {type: string}}
        verdicts: {type: array, items: {type: string, enum: [allow, ask, deny]}, description: "One for each of `profiles`."}
        together: {type: boolean, description: It may run beside other calls.}
    Fact:
      type: object
      required: [label, text]
      properties:
        label: {type: string}
        text: {type: string}
    Memory:
      type: object
      required: [id, scope, text, time]
      properties:
        id: {type: integer, format: int64}
        scope: {type: string, enum: [project, user]}
        text: {type: string}
        time: {type: integer, format: int64, description: Seconds since 1970.}
    Skill:
      type: object
      required: [name, description, origin]
      properties:
        name: {type: string}
        description: {type: string}
        origin: {type: string, description: "`built-in`, `user` or `project`."}
        state: {type: string, description: "`intact`, `changed` or `unpinned`, for one in a folder that `bulkhead skill` keeps."}
        source: {type: string}
        edits: {type: array, items: {type: string}}
    Server:
      type: object
      required: [name, worker, layer, state, in_use, waiting, grant, tools]
      properties:
        name: {type: string}
        worker: {type: string}
        layer: {type: string, description: "`user`, `project` or `flag`."}
        state: {type: string}
        in_use: {type: boolean}
        waiting: {type: boolean, description: It needs the owner's trust.}
        grant: {type: array, items: {$ref: "#/components/schemas/Fact"}}
        tools: {type: array, items: {type: string}}
    Command:
      type: object
      required: [name, summary]
      properties:
        name: {type: string}
        args: {type: string}
        summary: {type: string}
    Schedule:
      type: object
      required: [name, schedule, timezone, prompt, workspace, profile, hosts, max_cost, timeout_seconds, added, runs]
      properties:
        name: {type: string}
        schedule: {type: string}
        timezone: {type: string}
        prompt: {type: string}
        workspace: {type: string}
        profile: {$ref: "#/components/schemas/Profile"}
        hosts: {type: array, items: {type: string}}
        max_cost: {type: number}
        timeout_seconds: {type: integer}
        report: {type: string}
        added: {type: string, format: date-time}
        next: {type: string, format: date-time}
        problem: {type: string, description: Why it cannot run.}
        runs:
          type: array
          description: Up to ten, the latest first.
          items:
            type: object
            required: [id, server, started, outcome, cost_usd]
            properties:
              id: {type: string}
              server: {type: string}
              due: {type: string, format: date-time}
              started: {type: string, format: date-time}
              ended: {type: string, format: date-time}
              session: {type: string}
              outcome: {type: string, enum: [running, done, refused, limit, failed, interrupted, lost, missed]}
              reason: {type: string}
              cost_usd: {type: number}
