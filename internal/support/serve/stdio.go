package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxUnanswered = 16       // lines; the next is read once one of them has its answer
	maxListening  = 16       // subscriptions, whose answer comes only when they end
	maxBatchBytes = 32 << 20 // of the answers to one batch

	listenMethod = "subscriptions/listen"
)

// Stdio serves server on lines of JSON until ctx ends, or until in ends and its
// requests are answered. The SDK's own transport ends the session at the first
// line that it cannot take, and drops what is unanswered when the input ends.
func Stdio(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer, limit Limit) error {
	c := &lineConn{
		limit:    limit,
		in:       bufio.NewReaderSize(in, limit.bytes()+len("\r\n")),
		out:      out,
		incoming: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
		turns:    make(chan struct{}, maxUnanswered),
		calls:    map[jsonrpc.ID]*reply{},
	}
	err := server.Run(ctx, c)
	if errors.Is(err, ctx.Err()) { // it was told to stop
		return nil
	}
	return err
}

// A lineConn is a transport and its one connection. One goroutine reads lines,
// answers the bad ones itself and hands on the rest. A line holds a turn until its
// answer is written, so a client that does not read is soon not read from either.
type lineConn struct {
	in       *bufio.Reader
	limit    Limit
	incoming chan jsonrpc.Message // closed once readErr is set
	readErr  error
	turns    chan struct{}

	closing sync.Once
	closed  chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu        sync.Mutex
	calls     map[jsonrpc.ID]*reply // those in progress; nil for a subscription
	listening int
}

// A reply gathers the answers to one line.
type reply struct {
	batch   bool
	turns   int // that the line holds
	missing int // answers still to come, and one more while the line is being handed on
	answers [][]byte
	size    int
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) {
	go func() {
		c.readErr = c.readLines()
		c.takeTurns(maxUnanswered) // they are all free once every line has its answer
		close(c.incoming)
	}()
	return c, nil
}

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, ok := <-c.incoming:
		if !ok {
			return nil, c.readErr
		}
		return message, nil
	case <-c.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// takeTurns reports false if the connection is closed first.
func (c *lineConn) takeTurns(n int) bool {
	for range n {
		select {
		case c.turns <- struct{}{}:
		case <-c.closed:
			return false
		}
	}
	return true
}

func (c *lineConn) readLines() error {
	for {
		line, readErr := c.in.ReadSlice('\n')
		var err error
		if errors.Is(readErr, bufio.ErrBufferFull) {
			var id jsonrpc.ID
			id, readErr = skipLine(c.in, line)
			err = c.writeLine(refusal(id, jsonrpc.CodeInvalidRequest, c.limit.exceeded()))
		} else if len(line) > 0 {
			// The messages outlive the reader's buffer.
			err = c.accept(bytes.Clone(bytes.TrimPrefix(line, []byte("\ufeff"))))
		}
		if err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

// accept hands the messages of one line to the server.
func (c *lineConn) accept(line []byte) error {
	if !json.Valid(line) {
		return c.writeLine(refusal(jsonrpc.ID{}, jsonrpc.CodeParseError, errors.New("the line is not one JSON value")))
	}
	messages, err := splitBatch(line)
	if err != nil {
		return c.writeLine(refusal(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, err))
	}
	r := &reply{batch: true, turns: maxUnanswered, missing: 1} // a batch goes alone
	if messages == nil {
		r = &reply{turns: 1, missing: 1}
		messages = []json.RawMessage{line}
	}
	if !c.takeTurns(r.turns) {
		return io.EOF
	}
	for _, raw := range messages {
		message, err := c.admit(raw, r)
		if err != nil {
			c.add(r, refusal(idOf(raw), jsonrpc.CodeInvalidRequest, err))
			continue
		}
		select {
		case c.incoming <- message:
		case <-c.closed:
			return io.EOF
		}
	}
	return c.settle(r)
}

// admit decodes a message and, if it is a call, notes that its answer goes to r.
func (c *lineConn) admit(raw []byte, r *reply) (jsonrpc.Message, error) {
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		return nil, errors.New("it is not a JSON-RPC 2.0 message")
	}
	if response, ok := message.(*jsonrpc.Response); ok && response.Result == nil && response.Error == nil {
		return nil, errors.New("the request has no method")
	}
	call, ok := message.(*jsonrpc.Request)
	if !ok || !call.IsCall() {
		return message, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, inUse := c.calls[call.ID]; inUse {
		return nil, errors.New("a request with this id is still in progress")
	}
	if call.Method != listenMethod {
		c.calls[call.ID] = r
		r.missing++
		return call, nil
	}
	if c.listening == maxListening {
		return nil, fmt.Errorf("a client may have %d subscriptions", maxListening)
	}
	c.calls[call.ID] = nil
	c.listening++
	return call, nil
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return c.writeLine(data)
	}
	r, room := c.finish(response.ID, len(data))
	if r == nil {
		return c.writeLine(data)
	}
	if !room {
		data = refusal(response.ID, jsonrpc.CodeInvalidRequest, errors.New("the batch's answers are too large: retry this request alone"))
	}
	c.add(r, data)
	return c.settle(r)
}

// finish ends a call. It returns its reply, if any, and whether that has room for the answer.
func (c *lineConn) finish(id jsonrpc.ID, size int) (r *reply, room bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, known := c.calls[id]
	delete(c.calls, id)
	if r == nil {
		if known {
			c.listening--
		}
		return nil, false
	}
	if r.batch && r.size+size > maxBatchBytes {
		return r, false
	}
	r.size += size
	return r, true
}

func (c *lineConn) add(r *reply, answer []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.answers = append(r.answers, answer)
}

// settle counts off one thing that r was missing. After the last it writes r and frees its turns.
func (c *lineConn) settle(r *reply) error {
	c.mu.Lock()
	r.missing--
	complete := r.missing == 0
	c.mu.Unlock()
	if !complete {
		return nil
	}
	defer func() {
		for range r.turns {
			<-c.turns
		}
	}()
	switch {
	case len(r.answers) == 0:
		return nil
	case r.batch:
		return c.writeLine([]byte("["), bytes.Join(r.answers, []byte(",")), []byte("]"))
	}
	return c.writeLine(r.answers[0])
}

func (c *lineConn) writeLine(parts ...[]byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	line := net.Buffers(append(parts, []byte("\n")))
	_, err := line.WriteTo(c.out)
	return err
}

// idOf returns the id of an invalid message, or the zero ID if it has no usable one.
func idOf(raw []byte) jsonrpc.ID {
	var message struct {
		ID json.RawMessage `json:"id"`
	}
	_ = json.Unmarshal(raw, &message)
	return parseID(message.ID)
}

// refusal returns an error response. The SDK's encoder would leave out an unknown id, which must be null.
func refusal(id jsonrpc.ID, code int64, why error) []byte {
	data, _ := json.Marshal(struct { // only strings and numbers
		Version string        `json:"jsonrpc"`
		ID      any           `json:"id"`
		Error   jsonrpc.Error `json:"error"`
	}{"2.0", id.Raw(), jsonrpc.Error{Code: code, Message: why.Error()}})
	return data
}
