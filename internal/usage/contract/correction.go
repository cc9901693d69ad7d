package contract

// Correction overrides what the rules inferred about one function. It comes from
// harrow.yaml, from a model, or from a crash that was judged to be misuse; a [Claim]
// says which. An empty field changes nothing.
type Correction struct {
	// Function is a name as `harrow api` prints it. A C++ name without its parameter list
	// means all its overloads.
	Function string `json:"function" yaml:"function"`
	// Never says why no harness may call the function.
	Never  string            `json:"never,omitempty" yaml:"never,omitempty"`
	Role   Role              `json:"role,omitempty" yaml:"role,omitempty"`
	Result Ownership         `json:"result,omitempty" yaml:"result,omitempty"`
	After  []string          `json:"after,omitempty" yaml:"after,omitempty"` // one of these must have been called first
	Params []ParamCorrection `json:"params,omitempty" yaml:"params,omitempty"`
}

// ParamCorrection overrides the contract of one parameter.
type ParamCorrection struct {
	Name     string   `json:"name" yaml:"name"` // as `harrow api` prints it
	Kind     Kind     `json:"kind,omitempty" yaml:"kind,omitempty"`
	Of       string   `json:"of,omitempty" yaml:"of,omitempty"` // the buffer that a length or an end belongs to
	Min      *int64   `json:"min,omitempty" yaml:"min,omitempty"`
	Max      *int64   `json:"max,omitempty" yaml:"max,omitempty"`
	Values   []string `json:"values,omitempty" yaml:"values,omitempty"` // the only constants to pass
	Nullable *bool    `json:"nullable,omitempty" yaml:"nullable,omitempty"`
	Transfer Transfer `json:"transfer,omitempty" yaml:"transfer,omitempty"`
}
