package supervisor

import (
	"context"
	"encoding/json"
	"fmt"

	"bulkhead/policy"
	"bulkhead/workers/sdk/wire"
)

// attach has the inspector read and check what goes with a prompt.
func (a *actor) attach(ctx context.Context, given json.RawMessage) ([]wire.Attached, error) {
	if len(given) == 0 {
		return nil, nil
	}
	attached, err := consult[[]wire.Attached](ctx, a.site, wire.ToolAttach, wire.AttachArgs{Given: given, Barred: a.barred(true)})
	if err != nil {
		return nil, fmt.Errorf("the prompt was not sent: %w", err)
	}
	for i, one := range attached {
		attached[i].Name, attached[i].Text = a.settings.Vault.Redact(one.Name), a.settings.Vault.Redact(one.Text)
		a.saw(one.Seen)
	}
	return attached, nil
}

// consult calls a service of the inspector, once the hidden files are known.
func consult[R, A any](ctx context.Context, w *site, tool string, args A) (answer R, err error) {
	if err := w.watchBefore(ctx, &visit{row: policy.Inspector()}); err != nil {
		return answer, err
	}
	return service[R](ctx, w, policy.Inspector(), tool, args)
}
