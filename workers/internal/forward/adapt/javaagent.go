package adapt

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"slices"
)

// loginAgent returns a Java agent that knows the proxy's password. The JDK has
// no property for one, and other users could read it on a command line. The
// class is assembled here, since a machine may have no compiler. It is:
//
//	public class BulkheadProxyLogin extends Authenticator {
//	    public static void premain(String options) {
//	        System.setProperty("http.proxyUser", user); // and its three kin, for Gradle
//	        Authenticator.setDefault(new BulkheadProxyLogin());
//	    }
//	    public PasswordAuthentication getPasswordAuthentication() {
//	        if (getRequestorType() != RequestorType.PROXY) return null;
//	        return new PasswordAuthentication(user, password.toCharArray());
//	    }
//	}
func loginAgent(user, password string) []byte {
	const (
		self, parent = "BulkheadProxyLogin", "java/net/Authenticator"
		login, kind  = "java/net/PasswordAuthentication", parent + "$RequestorType"
		text         = "Ljava/lang/String;"
	)
	var c class
	var premain []byte
	for _, property := range [][2]string{{"http.proxyUser", user}, {"https.proxyUser", user}, {"http.proxyPassword", password}, {"https.proxyPassword", password}} {
		premain = slices.Concat(premain, c.load(property[0]), c.load(property[1]),
			c.use(invokeStatic, "java/lang/System", "setProperty", "("+text+text+")"+text), []byte{pop})
	}
	c.method(public|static, "premain", "("+text+")V", premain,
		c.create(self), c.use(invokeSpecial, self, "<init>", "()V"),
		c.use(invokeStatic, parent, "setDefault", "(L"+parent+";)V"), []byte{returnVoid})
	c.method(public, "<init>", "()V", []byte{loadThis}, c.use(invokeSpecial, parent, "<init>", "()V"), []byte{returnVoid})
	c.method(public, "getPasswordAuthentication", "()L"+login+";",
		[]byte{loadThis}, c.use(invokeVirtual, self, "getRequestorType", "()L"+kind+";"), c.use(getStatic, kind, "PROXY", "L"+kind+";"),
		[]byte{jumpIfSame, 0, 5, loadNull, returnObject},
		c.create(login), c.load(user), c.load(password), c.use(invokeVirtual, "java/lang/String", "toCharArray", "()[C"),
		c.use(invokeSpecial, login, "<init>", "("+text+"[C)V"), []byte{returnObject})

	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	add := func(name string, content []byte) {
		file, _ := archive.CreateHeader(&zip.FileHeader{Name: name}) // it writes to memory
		_, _ = file.Write(content)
	}
	add("META-INF/MANIFEST.MF", []byte("Manifest-Version: 1.0\nPremain-Class: "+self+"\n"))
	add(self+".class", c.file(self, parent))
	_ = archive.Close()
	return jar.Bytes()
}

// From chapters 4 and 6 of The Java Virtual Machine Specification.
const (
	public, static = 0x1, 0x8

	tagText, tagClass, tagString, tagField, tagMethod, tagNameAndType = 1, 7, 8, 9, 10, 12

	loadNull, loadConstant, loadThis, pop, duplicate, jumpIfSame = 0x01, 0x13, 0x2a, 0x57, 0x59, 0xa5
	returnObject, returnVoid, getStatic, newObject               = 0xb0, 0xb1, 0xb2, 0xbb
	invokeVirtual, invokeSpecial, invokeStatic                   = 0xb6, 0xb7, 0xb8
)

// class is a class file in the making.
type class struct{ constants, methods [][]byte }

func u2(n int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(n)) }
func u4(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// constant adds to the pool, and returns the index.
func (c *class) constant(tag byte, parts ...[]byte) []byte {
	c.constants = append(c.constants, append([]byte{tag}, slices.Concat(parts...)...))
	return u2(len(c.constants))
}

func (c *class) text(s string) []byte     { return c.constant(tagText, appendText(nil, s)) }
func (c *class) named(name string) []byte { return c.constant(tagClass, c.text(name)) }

func (c *class) load(s string) []byte {
	return append([]byte{loadConstant}, c.constant(tagString, c.text(s))...)
}

func (c *class) create(name string) []byte {
	return slices.Concat([]byte{newObject}, c.named(name), []byte{duplicate})
}

// use is an instruction on a field or a method.
func (c *class) use(instruction byte, owner, name, descriptor string) []byte {
	tag := byte(tagMethod)
	if instruction == getStatic {
		tag = tagField
	}
	return append([]byte{instruction}, c.constant(tag, c.named(owner), c.constant(tagNameAndType, c.text(name), c.text(descriptor)))...)
}

func (c *class) method(access int, name, descriptor string, instructions ...[]byte) {
	const maxStack, maxLocals = 4, 1
	code := slices.Concat(instructions...)
	body := slices.Concat(u2(maxStack), u2(maxLocals), u4(len(code)), code, u2(0), u2(0)) // no handlers, no attributes
	c.methods = append(c.methods, slices.Concat(u2(access), c.text(name), c.text(descriptor), u2(1), c.text("Code"), u4(len(body)), body))
}

func (c *class) file(name, parent string) []byte {
	const version = 49 // the last that needs no stack maps
	// No interfaces and no fields come before the methods, and no attributes after.
	rest := slices.Concat(u2(public), c.named(name), c.named(parent), u2(0), u2(0), u2(len(c.methods)), slices.Concat(c.methods...), u2(0))
	return slices.Concat([]byte("\xca\xfe\xba\xbe"), u2(0), u2(version), u2(len(c.constants)+1), slices.Concat(c.constants...), rest)
}
