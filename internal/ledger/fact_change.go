package ledger

// A FactChange is a fact that a unit uses, with its value before and after. A value is empty where there was none.
type FactChange struct {
	Machine string `json:"machine"`
	Fact    string `json:"fact"`
	Old     string `json:"old"`
	New     string `json:"new"`
}
