package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"time"
)

// shutdownGrace is how long calls in flight may take once shutdown has begun.
const shutdownGrace = 10 * time.Second

// Serve answers requests on listener until ctx ends. It then takes no more, and
// gives those in flight a while to finish. The caller must still call Close.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	first := s.current.Load()
	web := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: first.config.Limits.HeaderTimeout,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          log.New(connectionLog{s}, "", 0),
		Protocols:         new(http.Protocols),
	}
	web.Protocols.SetHTTP1(true)
	web.Protocols.SetHTTP2(true)
	web.Protocols.SetUnencryptedHTTP2(true) // for gRPC

	stopped := make(chan error, 1)
	go func() {
		if first.certificate == nil {
			stopped <- web.Serve(listener)
			return
		}
		web.TLSConfig = &tls.Config{GetConfigForClient: s.tlsConfig}
		stopped <- web.ServeTLS(listener, "", "")
	}()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}

	s.startDrain()
	if s.options.Abrupt {
		return web.Close()
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	err := web.Shutdown(grace)
	if errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("calls still in flight were cut off")
		return web.Close()
	}
	return err
}

// tlsConfig is made for each connection, so that a reload applies to the next.
func (s *Server) tlsConfig(*tls.ClientHelloInfo) (*tls.Config, error) {
	current := s.current.Load()
	c := &tls.Config{Certificates: []tls.Certificate{*current.certificate}, NextProtos: []string{"h2", "http/1.1"}}
	current.callers.AskForCertificates(c)
	return c, nil
}
