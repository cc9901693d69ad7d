package corpus

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Sample is a payload, and the extension by which a program may expect to know its format.
type Sample struct {
	Extension string // with its dot, or empty
	Data      []byte
}

var plainExtension = regexp.MustCompile(`^\.[a-z0-9]{1,5}$`)

// Extension returns a file's extension, or "" if it has none that could stand on a command line.
func Extension(name string) string { return plainExtension.FindString(strings.ToLower(path.Ext(name))) }

// The stock picture is large enough for a few blocks or levels of any codec, and no multiple of their size.
const stockWidth, stockHeight = 36, 34

// Stock returns a small valid file of each format that many libraries read, or convert from. Many
// projects ship no sample, and a fuzzer is slow to make up a header.
func Stock() ([]Sample, error) {
	picture := image.NewRGBA(image.Rect(0, 0, stockWidth, stockHeight))
	var rgb, grey []byte
	for y := range stockHeight {
		for x := range stockWidth {
			c := color.RGBA{byte(7 * x), byte(5 * y), byte(x * y / 16 * 16), 255}
			picture.Set(x, y, c)
			rgb, grey = append(rgb, c.R, c.G, c.B), append(grey, c.R^c.G)
		}
	}
	text := bytes.Repeat([]byte("one two three 1 2 3\n"), 8)
	samples := []Sample{
		{".txt", text},
		{"", []byte("a = 1\nb = a + 2 * a\n")}, // in most languages, and many files of settings
		{".json", []byte(`{"a": [1, -2.5e3, true, null], "b": {"c": "d\n\u00e9"}}`)},
		{".xml", []byte(`<?xml version="1.0"?><a xmlns:n="u"><b c="d">e &amp; f</b><n:g/><!-- h --></a>`)},
		{".ppm", append(fmt.Appendf(nil, "P6\n%d %d\n255\n", stockWidth, stockHeight), rgb...)},
		{".pgm", append(fmt.Appendf(nil, "P5\n%d %d\n255\n", stockWidth, stockHeight), grey...)},
		{".bmp", bitmap(rgb)},
		{".wav", wave(grey)},
	}
	var failures []error
	add := func(extension string, write func(io.Writer) error) {
		var data bytes.Buffer
		failures = append(failures, write(&data))
		samples = append(samples, Sample{extension, data.Bytes()})
	}
	pack := func(member io.Writer, archive io.Closer) error {
		_, err := member.Write(text)
		return errors.Join(err, archive.Close())
	}
	add(".png", func(w io.Writer) error { return png.Encode(w, picture) })
	add(".jpg", func(w io.Writer) error { return jpeg.Encode(w, picture, nil) })
	add(".gif", func(w io.Writer) error { // animated, so that it has extensions
		frame := image.NewPaletted(image.Rect(0, 0, 6, 4), palette.Plan9[:4])
		draw.Draw(frame, frame.Rect, picture, image.Point{}, draw.Src)
		return gif.EncodeAll(w, &gif.GIF{Image: []*image.Paletted{frame, frame}, Delay: []int{1, 2}})
	})
	add(".gz", func(w io.Writer) error { z := gzip.NewWriter(w); return pack(z, z) })
	add(".z", func(w io.Writer) error { z := zlib.NewWriter(w); return pack(z, z) })
	add(".tar", func(w io.Writer) error {
		t := tar.NewWriter(w)
		return errors.Join(t.WriteHeader(&tar.Header{Name: "a.txt", Size: int64(len(text)), Mode: 0o644}), pack(t, t))
	})
	add(".zip", func(w io.Writer) error {
		z := zip.NewWriter(w)
		member, err := z.Create("a.txt")
		if err != nil {
			return err
		}
		return pack(member, z)
	})
	return samples, errors.Join(failures...)
}

func words(numbers ...int) (encoded []byte) {
	for _, n := range numbers {
		encoded = binary.LittleEndian.AppendUint32(encoded, uint32(n))
	}
	return encoded
}

// bitmap wraps rows of 24-bit pixels, whose length is a multiple of four.
func bitmap(pixels []byte) []byte {
	const headers, planesAndBits = 54, 1 | 24<<16
	return slices.Concat([]byte("BM"), words(headers+len(pixels), 0, headers, 40, stockWidth, stockHeight, planesAndBits, 0, len(pixels), 2835, 2835, 0, 0), pixels)
}

// wave wraps 16-bit stereo sound.
func wave(sound []byte) []byte {
	const rate, pcmStereo, frameAndBits = 44100, 1 | 2<<16, 4 | 16<<16
	return slices.Concat([]byte("RIFF"), words(36+len(sound)), []byte("WAVEfmt "), words(16, pcmStereo, rate, 4*rate, frameAndBits), []byte("data"), words(len(sound)), sound)
}
