package token

// stem strips English endings in place, so that "validates", "validated" and
// "validation" meet. It is far lighter than Porter's, since most words are code.
func stem(w []byte) []byte {
	if len(w) < 4 {
		return w
	}
	if n := len(w); w[n-1] == 's' {
		switch {
		case n > 4 && ends(w, "ies"):
			w = append(w[:n-3], 'y')
		case w[n-2] != 's' && w[n-2] != 'u' && w[n-2] != 'i':
			w = w[:n-1]
		}
	}
	switch n := len(w); w[n-1] {
	case 'g':
		if n > 5 && ends(w, "ing") && !ends(w, "string") {
			w = undouble(w[:n-3])
		}
	case 'd':
		if n > 4 && ends(w, "ied") {
			w = append(w[:n-3], 'y')
		} else if n > 4 && w[n-2] == 'e' && w[n-3] != 'e' {
			w = undouble(w[:n-2])
		}
	case 'n':
		if n > 8 && (ends(w, "ization") || ends(w, "isation")) {
			w = w[:n-5]
		} else if n > 7 && (ends(w, "tion") || ends(w, "sion")) {
			w = w[:n-3]
		}
	case 'r':
		if n > 6 && (ends(w, "izer") || ends(w, "iser") || ends(w, "ator")) {
			w = w[:n-2]
		}
	case 'y':
		if n > 6 && w[n-2] == 'l' && w[n-3] != 'p' && w[n-3] != 'b' {
			w = w[:n-2]
		}
	}
	if n := len(w); n > 3 && w[n-1] == 'e' {
		w = w[:n-1]
	}
	if n := len(w); n > 6 && ends(w, "is") {
		w[n-1] = 'z' // sanitise
	}
	return w
}

func ends(w []byte, suffix string) bool {
	return len(w) >= len(suffix) && string(w[len(w)-len(suffix):]) == suffix
}

func undouble(w []byte) []byte {
	n := len(w)
	if n > 3 && w[n-1] == w[n-2] && w[n-1] != 'l' && w[n-1] != 's' && w[n-1] != 'z' && w[n-1] != 'f' {
		return w[:n-1]
	}
	return w
}
