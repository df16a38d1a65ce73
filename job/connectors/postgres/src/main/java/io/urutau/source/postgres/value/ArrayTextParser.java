package io.urutau.source.postgres.value;

import io.urutau.row.ColumnType;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.source.UnfitText;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Parses the text of an array, such as <code>{a,NULL,"b \"c\""}</code>, into a list. */
final class ArrayTextParser {
  private static final byte[] NULL = {'N', 'U', 'L', 'L'};

  private final TextValueDecoder element;
  private final char delimiter;
  private final RowBuilder list = new RowBuilder();
  private final RowBuilder plain = new RowBuilder();
  private final boolean heldAsLong;

  ArrayTextParser(ColumnType elementType, char delimiter) {
    this.element = new TextValueDecoder(elementType, delimiter);
    this.delimiter = delimiter;
    this.heldAsLong = elementType.heldAsLong();
  }

  void decode(byte[] text, int start, int end, RowBuilder row, int field) {
    if (text[start] == '[') {
      row.setUnfit(field, "an array whose first index is not 1", UnfitText.of(text, start, end));
      return;
    }
    if (text[start + 1] == '{') {
      row.setUnfit(field, "an array of several dimensions", UnfitText.of(text, start, end));
      return;
    }
    Row elements = split(text, start + 1, end - 1);
    if (elements.isComplete()) {
      row.setNested(field, elements);
      return;
    }
    for (int index = 0; index < elements.fields(); index++) {
      if (elements.isUnfit(index)) {
        // Splitting has overwritten the text of quoted elements.
        String whole = UnfitText.of(text, start, end);
        boolean intact = IntStream.range(start, end).noneMatch(at -> text[at] == '"');
        row.setUnfit(field, elements.unfitKind(index), intact ? whole : elements.unfitText(index));
        return;
      }
    }
    // An element was replaced, as infinity is by a date. The mark for that moves from the element
    // to the whole list.
    plain.begin(elements.fields());
    for (int index = 0; index < elements.fields(); index++) {
      plain.copy(index, elements, index, heldAsLong);
    }
    row.setNested(field, plain.takeRow());
    row.markReplaced(field);
  }

  private Row split(byte[] text, int start, int end) {
    list.begin(count(text, start, end));
    int at = start;
    for (int index = 0; at < end; index++) {
      int from = at;
      if (text[at] == '"') {
        int written = from;
        at++;
        while (text[at] != '"') {
          at += text[at] == '\\' ? 1 : 0;
          text[written++] = text[at++];
        }
        at++;
        element.decode(text, from, written, list, index);
      } else {
        while (at < end && text[at] != delimiter) {
          at++;
        }
        if (!Arrays.equals(text, from, at, NULL, 0, NULL.length)) {
          element.decode(text, from, at, list, index);
        }
      }
      at++;
    }
    return list.takeRow();
  }

  private int count(byte[] text, int start, int end) {
    int count = start == end ? 0 : 1;
    boolean quoted = false;
    for (int at = start; at < end; at += text[at] == '\\' ? 2 : 1) {
      quoted ^= text[at] == '"';
      count += !quoted && text[at] == delimiter ? 1 : 0;
    }
    return count;
  }
}
