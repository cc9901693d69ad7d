package corpus_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"image"
	"testing"

	"harrow/internal/fuzz/corpus"
)

func TestStockFilesAreWhole(t *testing.T) {
	stock, err := corpus.Stock()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for _, s := range stock {
		files[s.Extension] = s.Data
	}
	for _, extension := range []string{".png", ".jpg", ".gif"} {
		if _, _, err := image.Decode(bytes.NewReader(files[extension])); err != nil {
			t.Errorf("%s: %v", extension, err)
		}
	}
	if _, err := zip.NewReader(bytes.NewReader(files[".zip"]), int64(len(files[".zip"]))); err != nil {
		t.Errorf(".zip: %v", err)
	}
	if !json.Valid(files[".json"]) {
		t.Error("the JSON is not valid")
	}
	if bmp := files[".bmp"]; int(binary.LittleEndian.Uint32(bmp[2:])) != len(bmp) {
		t.Error("the bitmap misstates its size")
	}
	if wav := files[".wav"]; int(binary.LittleEndian.Uint32(wav[4:]))+8 != len(wav) || int(binary.LittleEndian.Uint32(wav[40:]))+44 != len(wav) {
		t.Error("the sound misstates its size")
	}
}
