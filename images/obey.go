package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"bulkhead/images/order"
)

// Engine moves archives into and out of the container engine that an order's Options name.
type Engine struct {
	Import func(ctx context.Context, options map[string]string, archive io.Reader) error
	Export func(ctx context.Context, options map[string]string, image string, archive io.Writer) error
}

// Obey carries out one order, and prints its outcome. The engine may be nil.
func Obey(ctx context.Context, o order.Order, engine *Engine, out io.Writer) (err error) {
	shelf, ref := Shelf(o.Shelf), Ref{}
	if o.Ref != "" || o.Verb == "remove" {
		if ref, err = ParseRef(o.Ref); err != nil {
			return err
		}
	}
	switch o.Verb {
	case "list":
		return list(shelf, out)
	case "remove":
		return shelf.Remove(ref)
	case "export":
		ref, err = export(shelf, ref, o.File)
		engine = nil
	case "build":
		ref, err = buildOn(ctx, o, engine)
	case "import":
		ref, err = shelf.Import(ctx, o.File, ref)
	default:
		err = fmt.Errorf("there is no order %q", o.Verb)
	}
	if err == nil && engine != nil {
		err = give(ctx, o, ref, engine)
	}
	if err == nil {
		_, err = fmt.Fprintln(out, ref)
	}
	return err
}

// buildOn takes a base that is no file from the engine.
func buildOn(ctx context.Context, o order.Order, engine *Engine) (Ref, error) {
	if _, err := os.Lstat(o.Base); err != nil && o.Base != "" && engine != nil {
		saved, err := os.CreateTemp("", "bulkhead-base-")
		if err != nil {
			return Ref{}, err
		}
		defer os.Remove(saved.Name())
		if err := errors.Join(engine.Export(ctx, o.Options, o.Base, saved), saved.Close()); err != nil {
			return Ref{}, fmt.Errorf("the base %s is not a file, and %w", o.Base, err)
		}
		o.Base = saved.Name()
	}
	return Shelf(o.Shelf).Build(ctx, Recipe{Base: o.Base, Programs: map[string]string{"bulkhead-worker": o.Worker}, Arch: o.Arch, Version: o.Build})
}

func give(ctx context.Context, o order.Order, ref Ref, engine *Engine) error {
	archive, err := Shelf(o.Shelf).Open(ref)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := engine.Import(ctx, o.Options, archive); err != nil {
		return fmt.Errorf("the engine did not take the image: %w\nIt is kept here, as %s.", err, ref)
	}
	return nil
}

func list(shelf Shelf, out io.Writer) error {
	all, err := shelf.List()
	for _, kept := range all {
		if _, err := fmt.Fprintf(out, "%s  %s  %.1f MiB\n", kept.Ref, kept.Added.Format(time.DateOnly), float64(kept.Size)/(1<<20)); err != nil {
			return err
		}
	}
	return err
}

// export never replaces a file, and leaves none that is half written.
func export(shelf Shelf, ref Ref, file string) (Ref, error) {
	if ref == (Ref{}) {
		all, err := shelf.List()
		if len(all) == 0 {
			return ref, errors.Join(err, errors.New("there is no image to export\nRun `bulkhead image build` first."))
		} else if _, err := ParseRef(file); err == nil {
			return ref, errors.New("no file is named\nUsage: bulkhead image export [IMAGE] FILE")
		}
		ref = all[0].Ref
	}
	archive, err := shelf.Open(ref)
	if err != nil {
		return ref, err
	}
	defer archive.Close()
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return ref, err
	}
	_, err = io.Copy(out, archive)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		_ = os.Remove(file)
	}
	return ref, err
}
