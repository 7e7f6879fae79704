package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	sessionCookie = "patchtrace_session"
	sessionLength = 7 * 24 * time.Hour
	loginPath     = "/login"
	logoutPath    = "/logout"
)

// session proves that its holder knew the token. Only its ending is stored, so
// every web process accepts it, and changing the token ends it too.
type session struct {
	key    string
	expiry time.Time
}

// newSession returns a cookie's value: its expiry, a part that makes it unique, and their signature.
func (g *guard) newSession() string {
	claim := strconv.FormatInt(time.Now().Add(sessionLength).Unix(), 10) + "." + rand.Text()
	return claim + "." + g.sign(claim)
}

func (g *guard) sign(claim string) string {
	mac := hmac.New(sha256.New, []byte(g.token))
	mac.Write([]byte("session " + claim))
	return hex.EncodeToString(mac.Sum(nil))
}

// sessionOf returns a request's session, if it is genuine and has not run out.
func (g *guard) sessionOf(r *http.Request) (session, bool) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil || g.token == "" {
		return session{}, false
	}
	dot := strings.LastIndexByte(cookie.Value, '.')
	if dot < 0 {
		return session{}, false
	}
	claim, signature := cookie.Value[:dot], cookie.Value[dot+1:]
	stamp, _, _ := strings.Cut(claim, ".")
	expiry, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil || time.Now().Unix() >= expiry || !hmac.Equal([]byte(signature), []byte(g.sign(claim))) {
		return session{}, false
	}
	key := sha256.Sum256([]byte(signature))
	return session{key: hex.EncodeToString(key[:]), expiry: time.Unix(expiry, 0)}, true
}

// setCookie stores a value for a while, or removes an empty one.
func setCookie(w http.ResponseWriter, r *http.Request, name, value string, life time.Duration) {
	if value == "" {
		life = -time.Second
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true,
		// Lax, so that a link from chat arrives signed in.
		SameSite: http.SameSiteLaxMode,
		Secure:   r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

type loginView struct {
	Back, Problem string
}

func (s *server) renderLogin(w http.ResponseWriter, r *http.Request, status int, v loginView) error {
	here := address(loginPath, nil, "back", v.Back)
	return s.render(w, r, frame{Page: "login", Title: "Sign in", Here: here, Status: status, V: v})
}

func (s *server) loginPage(w http.ResponseWriter, r *http.Request) error {
	return s.renderLogin(w, r, http.StatusOK, loginView{Back: localPath(r.FormValue("back"))})
}

func (s *server) login(w http.ResponseWriter, r *http.Request) error {
	back := localPath(r.PostFormValue("back"))
	if !s.guard.isToken(r.PostFormValue("token")) {
		return s.renderLogin(w, r, http.StatusForbidden, loginView{Back: back, Problem: "That is not the token."})
	}
	setCookie(w, r, sessionCookie, s.guard.newSession(), sessionLength)
	return redirect(w, r, back)
}

func (s *server) logout(w http.ResponseWriter, r *http.Request) error {
	if current, ok := s.guard.sessionOf(r); ok {
		if err := s.backend.EndSession(r.Context(), current.key, current.expiry); err != nil {
			return err
		}
	}
	setCookie(w, r, sessionCookie, "", 0)
	return redirect(w, r, "/")
}
