// Allow-lists of the code whose effects are known. Whatever they do not name is assumed to have any effect.

/** Objects with a lower oid came with the server. */
export const FIRST_USER_OID = 16_384;

/** Volatile functions that leave nothing behind once their session is reset. */
export const EFFECT_FREE_FUNCTIONS = splitNames(`
  array_sample array_shuffle bernoulli gen_random_uuid random random_normal setseed system uuidv4 uuidv7
  clock_timestamp pg_sleep pg_sleep_for pg_sleep_until timeofday
  current_query currval lastval lo_get pg_get_sequence_data pg_sequence_last_value set_config
  pg_advisory_lock pg_advisory_lock_shared pg_advisory_unlock pg_advisory_unlock_all pg_advisory_unlock_shared
  pg_advisory_xact_lock pg_advisory_xact_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared
  pg_try_advisory_xact_lock pg_try_advisory_xact_lock_shared pg_blocking_pids pg_lock_status
  pg_database_size pg_indexes_size pg_relation_size pg_table_size pg_tablespace_size pg_total_relation_size
  pg_partition_ancestors pg_partition_tree pg_xact_commit_timestamp pg_xact_status txid_status
  pg_current_wal_flush_lsn pg_current_wal_insert_lsn pg_current_wal_lsn pg_is_in_recovery
  pg_last_wal_receive_lsn pg_last_wal_replay_lsn pg_last_xact_replay_timestamp
  pg_ls_dir pg_read_binary_file pg_read_file pg_stat_file
  gen_random_bytes gen_salt pgp_pub_encrypt pgp_pub_encrypt_bytea pgp_sym_encrypt pgp_sym_encrypt_bytea
  uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4 pg_stat_statements pg_stat_statements_info
  normal_rand system_rows system_time`);

/**
 * Volatile built-in functions whose effects a rollback undoes. The sequence functions count too: an
 * attempt that is rolled back leaves a gap in a sequence, as any transaction may.
 */
export const TRANSACTIONAL_FUNCTIONS = splitNames(`
  lo_close lo_creat lo_create lo_from_bytea lo_import lo_lseek lo_lseek64 lo_open lo_put lo_tell lo_tell64
  lo_truncate lo_truncate64 lo_unlink loread lowrite nextval pg_notify setval
  cursor_to_xml cursor_to_xmlschema query_to_xml query_to_xml_and_xmlschema query_to_xmlschema ts_rewrite ts_stat
  pg_clear_attribute_stats pg_clear_relation_stats pg_restore_attribute_stats pg_restore_relation_stats`);

/** Matches the functions that are declared STABLE, and yet run a query that they are given as a value. */
export const QUERY_RUNNERS = "_to_xml|^(crosstab|connectby|xpath_table)";

/** Extensions whose functions act only inside their transaction. A foreign table is judged by itself. */
export const TRANSACTIONAL_EXTENSIONS = splitNames(`
  autoinc bloom btree_gin btree_gist citext cube dict_int dict_xsyn earthdistance file_fdw fuzzystrmatch hstore
  insert_username intagg intarray isn lo ltree moddatetime pg_freespacemap pg_stat_statements pg_trgm pgcrypto
  pgrowlocks pgstattuple plpgsql postgres_fdw refint seg sslinfo tablefunc tcn tsm_system_rows tsm_system_time
  unaccent uuid-ossp xml2 pgaudit postgis vector`);

function splitNames(text: string): string[] {
  return text.trim().split(/\s+/);
}

/** Spells strings as the text of an array. */
export function formatArray(items: string[]): string {
  return `{${items.map((item) => `"${item.replace(/["\\]/g, "\\$&")}"`).join()}}`;
}

/** Returns an SQL condition: the object belongs to one of `TRANSACTIONAL_EXTENSIONS`. */
export function isKnownExtensionMember(catalogOid: string, objectOid: string): string {
  return `EXISTS (SELECT FROM pg_catalog.pg_depend member, pg_catalog.pg_extension extension
    WHERE (member.classid, member.objid, member.deptype) = (${catalogOid}, ${objectOid}, 'e')
      AND extension.oid = member.refobjid AND extname = ANY ('{${TRANSACTIONAL_EXTENSIONS.join()}}'))`;
}
