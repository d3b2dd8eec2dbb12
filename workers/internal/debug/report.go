package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
)

// The limits of a report. A value in a list has maxLine bytes, and one that was asked for has maxResult.
const (
	maxLine, maxResult     = 200, 4000
	maxFrames, maxThreads  = 40, 20
	maxLocals, maxMembers  = 20, 100
	linesAround, maxSource = 2, 4 << 20
)

func clip(s string, most int) string { return text.Valid(text.Shorten(s, most)) }

// line makes an adapter's text one short line.
func line(s string) string {
	return strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(clip(s, maxLine))
}

// exception says what was thrown, if that is why the program stopped.
func (s *session) exception(ctx context.Context, stop dap.StoppedEventBody) (info dap.ExceptionInfoResponseBody) {
	if stop.Reason == "exception" && s.can.SupportsExceptionInfoRequest {
		info, _ = ask[dap.ExceptionInfoResponseBody](ctx, s.client, "exceptionInfo", dap.ExceptionInfoArguments{ThreadId: stop.ThreadId}) // the stop has some of it
	}
	return info
}

func (s *session) frames(ctx context.Context, thread, levels int) ([]dap.StackFrame, error) {
	stack, err := ask[dap.StackTraceResponseBody](ctx, s.client, "stackTrace", dap.StackTraceArguments{ThreadId: thread, Levels: levels})
	return stack.StackFrames, err
}

func (s *session) where(frame dap.StackFrame) string {
	if frame.Source == nil || frame.Source.Path == "" {
		return line(frame.Name)
	}
	return fmt.Sprintf("%s at %s:%d", line(frame.Name), line(s.granted.Show(frame.Source.Path)), frame.Line)
}

func (s *session) inWorkspace(frame dap.StackFrame) bool {
	return frame.Source != nil && strings.HasPrefix(frame.Source.Path, s.granted.Workspace+string(os.PathSeparator))
}

// busiest finds the first thread that is in the project's code. A pause may catch one of the runtime's.
func (s *session) busiest(ctx context.Context) (int, []dap.StackFrame) {
	all, _ := ask[dap.ThreadsResponseBody](ctx, s.client, "threads", struct{}{}) // the thread that stopped will do
	for _, thread := range all.Threads[:min(len(all.Threads), maxThreads)] {
		if frames, _ := s.frames(ctx, thread.Id, maxFrames); slices.ContainsFunc(frames, s.inWorkspace) {
			return thread.Id, frames
		}
	}
	return 0, nil
}

// describe says where and why the program has stopped, with the source and the variables there.
func (s *session) describe(ctx context.Context, stop dap.StoppedEventBody, thrown dap.ExceptionInfoResponseBody) (string, error) {
	heading, why := fmt.Sprintf("Stopped (%s)", line(stop.Reason)), ""
	if thrown.ExceptionId != "" {
		why = line(thrown.ExceptionId) + ": " + clip(thrown.Description, maxResult)
	} else if stop.Reason == "exception" {
		why = clip(paragraphs(stop.Description, stop.Text), maxResult)
	}
	frames, err := s.frames(ctx, stop.ThreadId, maxFrames)
	if stop.Reason == "pause" && !slices.ContainsFunc(frames, s.inWorkspace) {
		if thread, better := s.busiest(ctx); better != nil {
			s.moveTo(thread)
			frames, err = better, nil
		}
	}
	if err != nil || len(frames) == 0 {
		return paragraphs(heading+", in no thread of the program's. Use stack to list the threads.", why), context.Cause(s.client.life)
	}
	// A panic or a pause stops deep in a library, which tells little.
	at := 0
	if stop.Reason == "exception" || stop.Reason == "pause" {
		at = max(0, slices.IndexFunc(frames, s.inWorkspace))
	}
	if heading += " in " + s.where(frames[at]); at > 0 {
		heading += fmt.Sprintf(", which is frame %d", at)
	}
	locals, _ := s.variablesOf(ctx, frames[at], 1, maxLocals) // a frame may have none to show
	return paragraphs(heading, why, s.source(frames[at]), locals), context.Cause(s.client.life)
}

// source shows the lines around a frame's, if the model may read the file.
func (s *session) source(frame dap.StackFrame) string {
	if frame.Source == nil || frame.Source.Path == "" {
		return ""
	}
	found, err := s.granted.ForRead(frame.Source.Path)
	if err != nil {
		return ""
	}
	defer found.Close()
	file, err := found.Open(os.O_RDONLY)
	if err != nil {
		return ""
	}
	defer file.Close()
	raw, _ := io.ReadAll(io.LimitReader(file, maxSource)) // a part may serve
	content, _, _ := text.Decode(raw)
	var shown []string
	number := 0
	for code := range strings.Lines(content) {
		if number++; number > frame.Line+linesAround {
			break
		} else if number < frame.Line-linesAround {
			continue
		}
		mark := " "
		if number == frame.Line {
			mark = ">"
		}
		shown = append(shown, fmt.Sprintf("%s %d\t%s", mark, number, clip(strings.TrimRight(code, "\r\n"), maxLine)))
	}
	return paragraphs(shown...)
}

// variablesOf lists the first scopes of a frame, less those that are dear to fetch or are the machine's.
func (s *session) variablesOf(ctx context.Context, frame dap.StackFrame, scopes, most int) (report string, err error) {
	all, err := ask[dap.ScopesResponseBody](ctx, s.client, "scopes", dap.ScopesArguments{FrameId: frame.Id})
	for _, scope := range all.Scopes {
		if scope.Expensive || scope.PresentationHint == "registers" || scopes == 0 || err != nil {
			continue
		}
		var listed string
		if listed, err = s.members(ctx, scope.VariablesReference, most); listed != "" {
			report = paragraphs(report, line(scope.Name)+":", listed)
		}
		if scope.PresentationHint != "arguments" { // they belong with the locals
			scopes--
		}
	}
	return report, err
}

func (s *session) members(ctx context.Context, reference, most int) (string, error) {
	if reference == 0 {
		return "", nil
	}
	all, err := ask[dap.VariablesResponseBody](ctx, s.client, "variables", dap.VariablesArguments{VariablesReference: reference})
	// Go's unnamed results hold rubbish until the function returns.
	all.Variables = slices.DeleteFunc(all.Variables, func(v dap.Variable) bool { return strings.HasPrefix(v.Name, "~r") })
	var lines []string
	for _, v := range all.Variables[:min(len(all.Variables), most)] {
		lines = append(lines, "  "+line(v.Name)+" = "+line(v.Value))
	}
	if more := len(all.Variables) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return paragraphs(lines...), err
}

// inspect answers stack, variables and evaluate.
func (s *session) inspect(ctx context.Context, args catalog.DebugArgs) (string, error) {
	stop := s.now().stop
	if stop == nil {
		return "", errRunning
	} else if args.Action == "evaluate" && strings.TrimSpace(args.Expression) == "" {
		return "", errors.New("evaluate needs an expression")
	}
	thread := cmp.Or(args.Thread, stop.ThreadId)
	if args.Action == "stack" {
		return s.stack(ctx, thread, args.Frame)
	}
	frames, err := s.frames(ctx, thread, min(args.Frame, 1<<20)+1)
	if err != nil {
		return "", err
	} else if args.Frame >= len(frames) {
		return "", fmt.Errorf("there is no frame %d: the stack has %d, counted from 0", args.Frame, len(frames))
	}
	frame := frames[args.Frame]
	if args.Expression == "" {
		listed, err := s.variablesOf(ctx, frame, 3, maxMembers)
		return paragraphs("In "+s.where(frame), cmp.Or(listed, "There are no variables.")), err
	}
	// Unlike the library's, it keeps a frame whose id is 0.
	type evaluation struct {
		Expression string `json:"expression"`
		Frame      int    `json:"frameId"`
		Context    string `json:"context"`
	}
	value, err := ask[dap.EvaluateResponseBody](ctx, s.client, "evaluate", evaluation{args.Expression, frame.Id, s.recipe.context})
	if err != nil {
		return "", err
	} else if args.Action == "variables" && value.VariablesReference != 0 {
		listed, err := s.members(ctx, value.VariablesReference, maxMembers)
		return paragraphs(line(cmp.Or(value.Type, value.Result))+":", listed), err
	}
	s.output.settle()
	return clip(cmp.Or(value.Result, "It has no value."), maxResult), nil
}

// stack lists a thread's frames from the first that is asked for, and the other threads.
func (s *session) stack(ctx context.Context, thread, first int) (string, error) {
	all, err := ask[dap.ThreadsResponseBody](ctx, s.client, "threads", struct{}{})
	if err != nil {
		return "", err
	}
	first = min(first, 1<<20)
	frames, err := s.frames(ctx, thread, first+maxFrames+1)
	lines := []string{fmt.Sprintf("Thread %d:", thread)}
	for i := first; i < min(len(frames), first+maxFrames); i++ {
		lines = append(lines, fmt.Sprintf("  #%d %s", i, s.where(frames[i])))
	}
	if len(frames) > first+maxFrames {
		lines = append(lines, fmt.Sprintf("  For more, give frame %d.", first+maxFrames))
	}
	others := slices.DeleteFunc(all.Threads, func(t dap.Thread) bool { return t.Id == thread })
	for _, other := range others[:min(len(others), maxThreads)] {
		lines = append(lines, fmt.Sprintf("Thread %d is %s", other.Id, line(other.Name)))
	}
	if len(others) > maxThreads {
		lines = append(lines, fmt.Sprintf("There are %d more threads.", len(others)-maxThreads))
	}
	return paragraphs(lines...), err
}
