// The order of a call's keys, as a comparator and, where it can be, as bits for a radix sort.
#pragma once

#include <jitprim/device/common/order.h>
#include <jitprim/device/common/views.cuh>
#include <jitprim/thread/order.cuh>

namespace jp::detail {

// One field of a key, from its jpi_field_code, which is 0 for none.
template <int Code>
struct KeyField {
    static constexpr int offset = Code >> 9, bytes = Code >> 4 & 31, number = Code >> 1 & 7;
    using Bits = Unsigned<bytes>;
    using Float =
        Conditional<number == JPI_FIELD_BF16, jp_bf16,
                    Conditional<bytes == 2, jp_f16, Conditional<bytes == 4, float, double>>>;

    template <class K>
    JP_DEVICE static Bits bits(const K &key) {
        Bits bits;
        memcpy(&bits, reinterpret_cast<const unsigned char *>(&key) + offset, bytes);
        if constexpr (number == JPI_FIELD_SIGNED)
            bits ^= Bits(1) << (8 * bytes - 1);
        else if constexpr (number == JPI_FIELD_BOOL)
            bits = bits != 0;
        else if constexpr (number != JPI_FIELD_UNSIGNED)
            bits = ordered_bits(bits_as<Float>(bits));
        return Code & 1 ? Bits(~bits) : bits;
    }
};

template <int... Codes>
struct KeyFields {
    static constexpr int bytes = (KeyField<Codes>::bytes + ...);

    template <class Bits, class K>
    JP_DEVICE static Bits joined(const K &key) {
        Bits bits = 0;
        (append<Codes>(bits, key), ...);
        return bits;
    }

    template <class K>
    JP_DEVICE static bool less(const K &a, const K &b) {
        bool is_less = false;
        (void)(decides<Codes>(a, b, is_less) || ...);
        return is_less;
    }

  private:
    template <int Code, class Bits, class K>
    JP_DEVICE static void append(Bits &bits, const K &key) {
        if constexpr (Code != 0) // in two steps, since a field may be as wide as Bits
            bits = bits << (8 * KeyField<Code>::bytes - 1) << 1 | KeyField<Code>::bits(key);
    }

    template <int Code, class K>
    JP_DEVICE static bool decides(const K &a, const K &b, bool &is_less) {
        if constexpr (Code != 0) {
            auto x = KeyField<Code>::bits(a), y = KeyField<Code>::bits(b);
            is_less = x < y;
            return x != y;
        }
        return false;
    }
};

// `A` is Args. It is a parameter so that only the branches that suit the call are compiled.
template <class K, class A>
struct OrderOf {
    using Fields = KeyFields<order_field0, order_field1, order_field2, order_field3, order_field4,
                             order_field5, order_field6, order_field7>;
    static constexpr bool has_less = given<decltype(A::less)>, has_fields = Fields::bytes > 0,
                          has_range = given<decltype(A::order_range)>;
    static constexpr int key_bytes = has_fields ? Fields::bytes : sizeof(K);

    // Whether there are `bits`. They have at most `max_width` bits, in a type of at least 32.
    static constexpr bool is_radix = !has_less && key_bytes <= 16;
    static constexpr int max_width = 8 * key_bytes;
    using Bits = Unsigned<key_bytes <= 4 ? 4 : key_bytes <= 8 ? 8 : 16>;

    // Whether keys that tie are the same in every bit, and `key_of` undoes `bits`.
    static constexpr bool is_exact =
        is_radix && !has_fields && !has_range && (is_integer<K> || same<K, bool> || order_is_bare);

    const A &args;

    JP_DEVICE int width() const {
        if constexpr (has_range)
            return int(args.order_range.at(0)) >> 8;
        else
            return max_width;
    }

    // Whether a goes strictly before b.
    JP_DEVICE bool operator()(const K &a, const K &b) const {
        if constexpr (has_range || (is_radix && has_fields))
            return bits(a) < bits(b);
        else
            return order_descending ? rises(b, a) : rises(a, b);
    }

    // A number below 2^width() that is less for a key that goes before, and equal for one that
    // ties.
    JP_DEVICE Bits bits(const K &key) const {
        Bits bits;
        if constexpr (has_fields)
            bits = Fields::template joined<Bits>(key);
        else if constexpr (order_is_bare)
            bits = flip_float(bits_as<Word>(key), bits_as<Word>(key) >> (max_width - 1));
        else
            bits = ordered_bits(key);
        if constexpr (order_descending)
            bits ^= low_bits(max_width);
        if constexpr (has_range)
            bits = bits >> (int(args.order_range.at(0)) & 255) & low_bits(width());
        return bits;
    }

    JP_DEVICE static K key_of(Bits bits) {
        static_assert(is_exact);
        Bits rising = order_descending ? bits ^ low_bits(max_width) : bits;
        if constexpr (order_is_bare)
            return bits_as<K>(flip_float(Word(rising), !(rising >> (max_width - 1))));
        else
            return K(rising ^ ordered_bits(K(0)));
    }

  private:
    using Word = Unsigned<sizeof(K)>;

    // Between a float and its ordered bits, either way.
    JP_DEVICE static Word flip_float(Word word, bool is_negative) {
        return word ^ (Word(1) << (max_width - 1) | Word(-Word(is_negative)));
    }

    JP_DEVICE static Bits low_bits(int count) {
        return count ? Bits(-1) >> (8 * int(sizeof(Bits)) - count) : 0;
    }

    JP_DEVICE bool rises(const K &a, const K &b) const {
        if constexpr (has_less)
            return args.less(a, b);
        else if constexpr (has_fields)
            return Fields::less(a, b);
        else
            return Less{}(a, b);
    }
};

template <class K, class A, class Compared>
constexpr bool is_consistent<OrderOf<K, A>, Compared> = !OrderOf<K, A>::has_less;

// A comparator, made as `KeyOrder order{args}`.
using KeyOrder = OrderOf<Key, Args>;

} // namespace jp::detail
