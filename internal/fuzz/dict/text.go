package dict

import "encoding/hex"

// MarshalText gives the token in hexadecimal, since JSON would replace bytes that are not UTF-8.
func (t Token) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, []byte(t)), nil }

// UnmarshalText reverses MarshalText.
func (t *Token) UnmarshalText(text []byte) error {
	raw, err := hex.AppendDecode(nil, text)
	*t = Token(raw)
	return err
}
