// A node of an Unbalanced Tree Search tree is a SHA-1 digest, from which its children follow.
// The CUDA peers include this file too, so that all do the same work per node.

// Nodes are counted in this many words, so that no one word is fought over.
#define COUNTERS 4096

typedef struct {
    uint a, b, c, d, e;
} Digest;

#define ROTATE(x, bits) (((x) << (bits)) | ((x) >> (32 - (bits))))
#define CHOOSE(x, y, z) (z ^ (x & (y ^ z)))
#define PARITY(x, y, z) (x ^ y ^ z)
#define MAJORITY(x, y, z) ((x & y) | (z & (x | y)))

#define W(t) w[(t) & 15]
#define ROUND(t, mix, constant_word, a, b, c, d, e)             \
    if ((t) >= 16) {                                            \
        W(t) ^= W((t) + 13) ^ W((t) + 8) ^ W((t) + 2);          \
        W(t) = ROTATE(W(t), 1);                                 \
    }                                                           \
    e += ROTATE(a, 5) + mix(b, c, d) + constant_word + W(t);    \
    b = ROTATE(b, 30);
#define ROUNDS_5(t, mix, constant_word)                 \
    ROUND((t) + 0, mix, constant_word, a, b, c, d, e)   \
    ROUND((t) + 1, mix, constant_word, e, a, b, c, d)   \
    ROUND((t) + 2, mix, constant_word, d, e, a, b, c)   \
    ROUND((t) + 3, mix, constant_word, c, d, e, a, b)   \
    ROUND((t) + 4, mix, constant_word, b, c, d, e, a)
#define ROUNDS_20(t, mix, constant_word)    \
    ROUNDS_5((t) + 0, mix, constant_word)   \
    ROUNDS_5((t) + 5, mix, constant_word)   \
    ROUNDS_5((t) + 10, mix, constant_word)  \
    ROUNDS_5((t) + 15, mix, constant_word)

// SHA-1 of a message of `bits` bits which, with its end mark, fits in the seven words given.
static Digest sha1(Digest head, uint sixth, uint seventh, uint bits) {
    uint w[16] = {head.a, head.b, head.c, head.d, head.e, sixth, seventh, 0, 0, 0, 0, 0, 0, 0, 0, bits};
    uint a = 0x67452301u, b = 0xefcdab89u, c = 0x98badcfeu, d = 0x10325476u, e = 0xc3d2e1f0u;
    ROUNDS_20(0, CHOOSE, 0x5a827999u)
    ROUNDS_20(20, PARITY, 0x6ed9eba1u)
    ROUNDS_20(40, MAJORITY, 0x8f1bbcdcu)
    ROUNDS_20(60, PARITY, 0xca62c1d6u)
    Digest digest = {a + 0x67452301u, b + 0xefcdab89u, c + 0x98badcfeu, d + 0x10325476u, e + 0xc3d2e1f0u};
    return digest;
}

static Digest root_node(uint seed) {
    Digest message = {0, 0, 0, 0, seed};
    return sha1(message, 0x80000000u, 0, 160);
}

static Digest child_node(Digest parent, uint index) {
    return sha1(parent, index, 0x80000000u, 192);
}

// What the search looks for. Without it a compiler could skip the hashing of the last level.
static bool is_goal(Digest node) {
    return node.a >> 20 == 0;
}

// `threshold` is the chance of having children, times 2^31.
static uint binomial_children(Digest node, uint children, uint threshold) {
    return (node.e & 0x7fffffffu) < threshold ? children : 0;
}

// `log_ratio` is ln(1 - 1 / (1 + b)) for a mean of b children.
static uint geometric_children(Digest node, uint levels_left, double log_ratio) {
    if (levels_left == 0) return 0;
    double chance = (node.e & 0x7fffffffu) / 2147483648.0;
    return min((uint)(log(1.0 - chance) / log_ratio), 100u);
}
