package export

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/state/workspace"
)

// Bundle packs all that someone else needs to see a finding fail, as a .tar.gz. It names nothing of
// this machine. needsTools says that its test takes the project's build tools, besides clang.
func Bundle(ctx context.Context, ws *workspace.Workspace, id finding.ID) (archive []byte, needsTools bool, err error) {
	files, err := docket.Of(ws).PortableTest(ctx, id)
	_, needsTools = errors.AsType[*finding.Refusal](err)
	if err != nil && !needsTools {
		return nil, false, err
	}
	f, err := report.Load(ctx, ws, id)
	if err != nil {
		return nil, false, err
	}
	texts, err := f.ForOthers(needsTools)
	if err != nil {
		return nil, false, err
	}
	all := map[string][]byte{}
	for name, text := range texts {
		all[name] = []byte(text)
	}
	maps.Copy(all, files)
	archive, err = pack(targetName(ws.Name)+"-"+id.String(), all)
	return archive, needsTools, err
}

func pack(folder string, files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(folder, name), Size: int64(len(files[name])), Mode: 0o644, ModTime: time.Now()}
		if strings.HasSuffix(name, ".sh") {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return packed.Bytes(), err
}
