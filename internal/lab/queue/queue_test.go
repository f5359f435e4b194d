package queue

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crosswire/internal/lab/trial"
	"crosswire/internal/transport/postgres/pgtest"
)

const (
	testLease = 2 * time.Second
	trials    = 12
	// doomedVariable makes the test binary a worker that never ends a trial.
	doomedVariable = "QUEUE_TEST_DOOMED"
)

func TestMain(m *testing.M) {
	url := os.Getenv(doomedVariable)
	if url == "" {
		os.Exit(m.Run())
	}
	q, err := Open(context.Background(), url, func(string, ...any) {})
	if err == nil {
		q.lease = testLease
		err = q.Work(context.Background(), worker(func(_ context.Context, spec trial.Spec) error {
			fmt.Println(spec.Case)
			select {}
		}))
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func answer(spec trial.Spec) string { return "a\x00 to " + spec.Case }

func worker(during func(context.Context, trial.Spec) error) Worker {
	play := func(ctx context.Context, spec trial.Spec, _ []trial.Step) ([]trial.Step, error) {
		return []trial.Step{{Kind: trial.Answered, Text: answer(spec)}}, during(ctx, spec)
	}
	return Worker{Parallel: 3, Prepare: func([]byte) (trial.Experiment, error) { return trial.Experiment{Play: play}, nil }}
}

// A lab is one queue and one run's folder.
type lab struct {
	t        *testing.T
	url, dir string

	mu    sync.Mutex
	plays map[string]int // that were carried to their end
}

func (l *lab) open() *Queue {
	q, err := Open(l.t.Context(), l.url, l.t.Logf)
	must(l.t, err)
	q.lease = testLease
	l.t.Cleanup(q.Close)
	return q
}

// work starts a worker, and returns how to stop it.
func (l *lab) work(during func(context.Context, trial.Spec) error) (stop func()) {
	q, ended := l.open(), make(chan error, 1)
	ctx, cancel := context.WithCancel(l.t.Context())
	go func() {
		ended <- q.Work(ctx, worker(func(ctx context.Context, spec trial.Spec) error {
			err := during(ctx, spec)
			l.mu.Lock()
			defer l.mu.Unlock()
			if err == nil {
				l.plays[spec.Case]++
			}
			return err
		}))
	}()
	stop = sync.OnceFunc(func() { cancel(); must(l.t, <-ended) })
	l.t.Cleanup(stop)
	return stop
}

func quickly(context.Context, trial.Spec) error { return nil }

// start begins the run, and returns how to wait for it.
func (l *lab) start(ctx context.Context) (wait func() error) {
	var plan trial.Plan
	for i := range trials {
		plan.Specs = append(plan.Specs, trial.Spec{Case: fmt.Sprint(i)})
	}
	score := func(trial.Spec, []trial.Step) trial.Outcome { return trial.Outcome{Status: trial.Scored} }
	q, ended := l.open(), make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
		_, err := q.Execute(ctx, trial.Runner{Parallel: trials}, l.dir, plan, []byte("suite"), []byte("order"), trial.Experiment{Score: score})
		ended <- err
	}()
	return func() error { return <-ended }
}

// expectWhole wants each trial in the folder once, and played up to most times.
func (l *lab) expectWhole(most int) {
	l.t.Helper()
	run, err := trial.Load(l.dir) // which refuses a trial that stands twice
	must(l.t, err)
	must(l.t, run.CheckFrozen())
	if len(run.Trials) != trials {
		l.t.Errorf("the run has %d trials", len(run.Trials))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, got := range run.Trials {
		if n := l.plays[got.Case]; n < 1 || n > most || len(got.Steps) != 1 || got.Steps[0].Text != answer(got.Spec) {
			l.t.Errorf("trial %s was played %d times, and has the steps %+v", got.Case, n, got.Steps)
		}
	}
}

// gate holds trials until it is opened, and reports each that arrives.
type gate struct{ arrived, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 10*trials), make(chan struct{})} }

func (g gate) hold(ctx context.Context, _ trial.Spec) error {
	g.arrived <- struct{}{}
	select {
	case <-g.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestQueue(t *testing.T) {
	pg := pgtest.Start(t)
	for name, test := range map[string]func(*testing.T, *lab){
		"a killed worker loses and doubles no trial": killedWorker,
		"a slow trial stays with its worker":         slowTrial,
		"a stopped worker hands its trials back":     stoppedWorker,
		"a stopped run keeps what was under way":     stoppedRun,
		"a worker's error stops the run":             failingWorker,
		"PostgreSQL may restart": func(t *testing.T, l *lab) {
			g := newGate()
			l.work(g.hold)
			wait := l.start(t.Context())
			<-g.arrived
			pg.Stop()
			close(g.opened)
			pg.Resume(t)
			must(t, wait())
			l.expectWhole(2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, &lab{t: t, url: pg.URL("postgres", pg.NewDatabase(t)), dir: t.TempDir(), plays: map[string]int{}})
		})
	}
}

func killedWorker(t *testing.T, l *lab) {
	doomed := exec.CommandContext(t.Context(), os.Args[0])
	doomed.Env, doomed.Stderr = append(os.Environ(), doomedVariable+"="+l.url), os.Stderr
	output, err := doomed.StdoutPipe()
	must(t, err)
	must(t, doomed.Start())
	wait := l.start(t.Context())
	began := bufio.NewScanner(output)
	for range 3 {
		if !began.Scan() {
			t.Fatal("the worker began no trial")
		}
	}
	must(t, doomed.Process.Kill())
	_ = doomed.Wait() // it reports the kill
	l.work(quickly)
	l.work(quickly)
	must(t, wait())
	l.expectWhole(1)
	var left int
	must(t, l.open().pool.QueryRow(t.Context(), `SELECT count(*) FROM (SELECT FROM orders UNION ALL SELECT FROM results UNION ALL SELECT FROM river_job) AS each`).Scan(&left))
	if left != 0 {
		t.Errorf("%d rows are left in the queue", left)
	}
}

func slowTrial(t *testing.T, l *lab) {
	var begun atomic.Int32
	l.work(func(_ context.Context, spec trial.Spec) error {
		if spec.Case == "0" && begun.Add(1) == 1 {
			time.Sleep(2 * testLease)
		}
		return nil
	})
	must(t, l.start(t.Context())())
	if begun.Load() != 1 {
		t.Errorf("it was begun %d times", begun.Load())
	}
	l.expectWhole(1)
}

func stoppedWorker(t *testing.T, l *lab) {
	g := newGate()
	stop := l.work(g.hold)
	wait := l.start(t.Context())
	<-g.arrived
	stop()
	var running int
	must(t, l.open().pool.QueryRow(t.Context(), `SELECT count(*) FROM river_job WHERE state <> 'available'`).Scan(&running))
	if running != 0 {
		t.Errorf("%d trials were not handed back", running)
	}
	l.work(quickly)
	must(t, wait())
	l.expectWhole(1)
}

func stoppedRun(t *testing.T, l *lab) {
	g := newGate()
	l.work(g.hold)
	ctx, stop := context.WithCancel(t.Context())
	wait := l.start(ctx)
	<-g.arrived
	stop()
	if err := wait(); !errors.Is(err, context.Canceled) {
		t.Fatalf("the run ended with %v", err)
	}
	close(g.opened)
	must(t, l.start(t.Context())())
	l.expectWhole(1)
}

func failingWorker(t *testing.T, l *lab) {
	stop := l.work(func(_ context.Context, spec trial.Spec) error {
		if spec.Case == "5" {
			return errors.New("no credit")
		}
		return nil
	})
	if err := l.start(t.Context())(); !strings.Contains(fmt.Sprint(err), "no credit") {
		t.Fatalf("the run ended with %v", err)
	}
	stop()
	l.work(quickly)
	must(t, l.start(t.Context())())
	l.expectWhole(1)
}
