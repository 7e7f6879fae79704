package chat

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// secretPrefix marks a secret in base64.
const secretPrefix = "whsec_"

// sign follows Standard Webhooks, so that receivers can use its libraries.
func sign(h http.Header, secret, id string, body []byte) {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	h.Set("Webhook-Id", id)
	h.Set("Webhook-Timestamp", timestamp)
	if secret == "" {
		return
	}
	var signatures []string
	for _, key := range keysOf(secret) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	h.Set("Webhook-Signature", strings.Join(signatures, " "))
}

// keysOf returns each key that a receiver may make of a secret. The libraries
// decode one without the prefix too, and other receivers take its bytes.
func keysOf(secret string) [][]byte {
	decoded, ok := decodeSecret(secret)
	switch {
	case !ok:
		return [][]byte{[]byte(secret)}
	case strings.HasPrefix(secret, secretPrefix):
		return [][]byte{decoded}
	}
	return [][]byte{[]byte(secret), decoded}
}

func decodeSecret(secret string) ([]byte, bool) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	return key, err == nil
}

// MalformedSecret reports whether a secret has Standard Webhooks' prefix, but
// is not one that their libraries take. Its own bytes are then the key.
func MalformedSecret(secret string) bool {
	key, ok := decodeSecret(secret)
	return strings.HasPrefix(secret, secretPrefix) && (!ok || len(key) == 0)
}
