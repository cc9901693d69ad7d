package mutator

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"io"
	"testing"
)

func pngSamples(t *testing.T) (samples [][]byte) {
	area := image.Rect(0, 0, 5, 3)
	for _, picture := range []image.Image{image.NewNRGBA(area), image.NewPaletted(area, color.Palette{color.Transparent, color.White})} {
		var file bytes.Buffer
		if err := png.Encode(&file, picture); err != nil {
			t.Fatal(err)
		}
		samples = append(samples, file.Bytes())
	}
	return samples
}

// chunks returns the data of a file by chunk type, or false if a length or a CRC is wrong.
func chunks(file []byte) (map[string][]byte, bool) {
	found := map[string][]byte{}
	rest, ok := bytes.CutPrefix(file, []byte("\x89PNG\r\n\x1a\n"))
	for ok && len(rest) >= 12 {
		end := 8 + int(binary.BigEndian.Uint32(rest))
		if end+4 > len(rest) || crc32.ChecksumIEEE(rest[4:end]) != binary.BigEndian.Uint32(rest[end:]) {
			return nil, false
		}
		found[string(rest[4:8])], rest = rest[8:end], rest[end+4:]
	}
	return found, ok && len(rest) == 0
}

func inflate(stream []byte) []byte {
	reader, err := zlib.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil
	}
	content, err := io.ReadAll(reader)
	if err != nil {
		return nil
	}
	return content
}

// decodes looks at the size first, since a mutated header may ask for gigabytes.
func decodes(file []byte) bool {
	config, err := png.DecodeConfig(bytes.NewReader(file))
	if err == nil && config.Width < 1000 && config.Height < 1000 {
		_, err = png.Decode(bytes.NewReader(file))
		return err == nil
	}
	return false
}

func TestPNG(t *testing.T) {
	b := newBench(t, "png")
	payloads := b.payloads(pngSamples(t), 4)
	b.survive(payloads[:200])
	b.expect(payloads, 1, "lengths and CRCs are right", func(file []byte) bool { _, ok := chunks(file); return ok })
	b.expect(payloads, 0.35, "decodes", decodes)

	kinds := map[[3]byte]bool{}
	for _, file := range b.payloads(texts("no image at all"), 1) {
		if found, _ := chunks(file); decodes(file) {
			header := found["IHDR"]
			kinds[[3]byte{header[8], header[9], header[12]}] = true
		}
	}
	if len(kinds) != 30 {
		t.Errorf("made images of %d kinds from nothing, want all 15 pairs of depth and colour, plain and interlaced", len(kinds))
	}

	for name, isPlausible := range map[string]func([]byte) bool{
		"gAMA": func(data []byte) bool { return len(data) == 4 },
		"cHRM": func(data []byte) bool { return len(data) == 32 },
		"pHYs": func(data []byte) bool { return len(data) == 9 },
		"tIME": func(data []byte) bool { return len(data) == 7 },
		"fcTL": func(data []byte) bool { return len(data) == 26 },
		"zTXt": func(data []byte) bool { _, rest, _ := bytes.Cut(data, []byte{0, 0}); return inflate(rest) != nil },
		"iCCP": func(data []byte) bool {
			_, rest, _ := bytes.Cut(data, []byte{0, 0})
			return contains("acsp")(inflate(rest))
		},
	} {
		var all [][]byte
		for _, file := range payloads {
			if found, _ := chunks(file); found[name] != nil {
				all = append(all, found[name])
			}
		}
		if fraction(all, isPlausible) < 0.7 {
			t.Errorf("%.2f of %d %s chunks are plausible", fraction(all, isPlausible), len(all), name)
		}
	}
}
