package duckdb

/*
void noctuaGroup(void *info, void *input, void *output);
*/
import "C"

import (
	"crypto/md5" //nolint:gosec // it spreads ids, and is the one hash that every engine has
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"strconv"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	api "github.com/duckdb/duckdb-go-bindings"
)

// GroupFunction (a BIGINT or VARCHAR id, groups, seed) gives what the engine's portable SQL for an id's
// group does, several times as fast. In SQL the hash would cost more than a sample saves.
const GroupFunction = "noctua_group"

// GroupPrime is what an integer id is hashed modulo.
const GroupPrime = 1<<31 - 1

// Cubic is the coefficients of a polynomial modulo GroupPrime, the highest first.
type Cubic [4]int64

// NewCubic draws the hash for a seed.
func NewCubic(seed uint64) (c Cubic) {
	random := rand.New(rand.NewPCG(seed, GroupPrime))
	for i := range c {
		c[i] = random.Int64N(GroupPrime)
	}
	return c
}

func (c *Cubic) hash(id int64) uint32 {
	x := id % GroupPrime
	hash := (((c[0]*x+c[1])%GroupPrime*x+c[2])%GroupPrime*x + c[3]) % GroupPrime
	return uint32(max(hash, -hash))
}

// integerIn returns a number with the remainder of the integer that a text is, if it is one of up to 19 digits.
func integerIn(text []byte) (int64, bool) {
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) == 0 || len(text) > 19 {
		return 0, false
	}
	var size uint64
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		size = 10*size + uint64(digit-'0')
	}
	return sign * int64(size%GroupPrime), true
}

func (s *duckString) bytes() []byte {
	if s.length > maxInlineString {
		return unsafe.Slice(*(**byte)(unsafe.Pointer(&s.rest)), s.length)
	}
	return unsafe.Slice(&s.prefix[0], s.length)
}

func registerGroup(conn api.Connection) error {
	function := api.CreateScalarFunction()
	defer api.DestroyScalarFunction(&function)
	id, integer := api.CreateLogicalType(api.TypeAny), api.CreateLogicalType(api.TypeBigInt)
	defer api.DestroyLogicalType(&id)
	defer api.DestroyLogicalType(&integer)

	api.ScalarFunctionSetName(function, GroupFunction)
	for _, parameter := range []api.LogicalType{id, integer, integer} {
		api.ScalarFunctionAddParameter(function, parameter)
	}
	api.ScalarFunctionSetReturnType(function, integer)
	api.ScalarFunctionSetFunction(function, C.noctuaGroup)
	if api.RegisterScalarFunction(conn, function) == api.StateError {
		return errors.New("register " + GroupFunction)
	}
	return nil
}

//export noctuaGroup
func noctuaGroup(info, input, output unsafe.Pointer) {
	chunk, result := api.DataChunk{Ptr: input}, api.Vector{Ptr: output}
	rows := int(api.DataChunkGetSize(chunk))
	if rows == 0 {
		return
	}
	constant := func(at api.IdxT) int64 { return *(*int64)(api.VectorGetData(api.DataChunkGetVector(chunk, at))) }
	ids, groups, seed := api.DataChunkGetVector(chunk, 0), uint32(constant(1)), uint64(constant(2))
	logical := api.VectorGetColumnType(ids)
	kind := api.GetTypeId(logical)
	if api.DestroyLogicalType(&logical); groups == 0 || kind != api.TypeBigInt && kind != api.TypeVarchar {
		api.ScalarFunctionSetError(api.FunctionInfo{Ptr: info}, GroupFunction+" takes a BIGINT or a VARCHAR, a number of groups and a seed")
		return
	}
	var valid []byte
	if mask := api.VectorGetValidity(ids); mask != nil {
		valid = unsafe.Slice((*byte)(mask), (rows+7)/8)
		api.VectorEnsureValidityWritable(result)
		copy(unsafe.Slice((*byte)(api.VectorGetValidity(result)), len(valid)), valid)
	}
	cubic, found := NewCubic(seed), unsafe.Slice((*int64)(api.VectorGetData(result)), rows)
	if kind == api.TypeBigInt {
		for i, id := range unsafe.Slice((*int64)(api.VectorGetData(ids)), rows) {
			found[i] = int64(cubic.hash(id) % groups)
		}
		return
	}
	texts, salt := unsafe.Slice((*duckString)(api.VectorGetData(ids)), rows), append(strconv.AppendUint(make([]byte, 0, 128), seed, 10), ':')
	for i := range texts {
		if valid != nil && bitutil.BitIsNotSet(valid, i) {
			continue
		}
		text := texts[i].bytes()
		if id, ok := integerIn(text); ok {
			found[i] = int64(cubic.hash(id) % groups)
		} else {
			digest := md5.Sum(append(salt, text...)) //nolint:gosec // as above
			found[i] = int64(binary.BigEndian.Uint32(digest[:]) % groups)
		}
	}
}
