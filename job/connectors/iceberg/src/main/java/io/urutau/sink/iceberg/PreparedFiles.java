package io.urutau.sink.iceberg;

import io.urutau.lake.StagedTableOperations;
import io.urutau.lake.deletes.LiveDataFile;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.iceberg.files.ColumnFieldMapping;
import io.urutau.sink.iceberg.files.DataFileLayout;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.SerializationUtil;

/**
 * The finished data files that a writer sends to the committer. Both belong to the same run, so
 * this format is never stored.
 *
 * @param table the UUID of the table that the files were written for
 * @param fields the field id in the files of each source column
 * @param spec the files' partition spec, which the table may not have yet
 */
record PreparedFiles(
    String table, Map<Integer, Integer> fields, PartitionSpec spec, List<DataFile> files)
    implements Serializable {

  static byte[] encode(String table, DataFileLayout layout, List<DataFile> files) {
    return files.isEmpty()
        ? new byte[0]
        : SerializationUtil.serializeToBytes(
            new PreparedFiles(table, layout.fields().ids(), layout.spec(), files));
  }

  /**
   * Returns the files. It fails if they were written for another table or with other field ids.
   * They may lack columns, as a chunk does that was begun before one was added.
   */
  static List<LiveDataFile> decode(
      byte[] bytes, StagedTableOperations draft, ColumnFieldMapping fields) {
    if (bytes.length == 0) {
      return List.of();
    }
    PreparedFiles prepared = SerializationUtil.deserializeFromBytes(bytes);
    if (!prepared.table.equals(draft.current().uuid())
        || !fields.ids().entrySet().containsAll(prepared.fields.entrySet())) {
      throw SinkCodes.MOVED.error(fields.table());
    }
    return PartitionSpecAssigner.assign(draft, prepared.spec, prepared.files);
  }
}
