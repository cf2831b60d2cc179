#include "profile/database/enumerations.h"

#include <algorithm>

#include "base/text.h"
#include "profile/analysis/device_work.h"

namespace npuscope::profile::database {

namespace {

constexpr std::int64_t kAbsent = 65534;
constexpr std::int64_t kInvalid = 65535;
constexpr std::string_view kColumns = "id INTEGER PRIMARY KEY, name TEXT";

}  // namespace

Enumeration::Enumeration(std::string_view table, std::string_view names) : table_(table) {
  std::int64_t next = 0;
  for (const std::string_view entry : split(names, ',')) {
    const auto parts = split(entry, '=');
    if (parts.size() == 2) next = *parse_number<std::int64_t>(parts[1]);
    entries_.emplace_back(parts[0], next++);
  }
}

std::int64_t Enumeration::number_of(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, [](const auto& entry) { return entry.first; });
  if (found != entries_.end()) return found->second;
  return name.empty() ? kAbsent : kInvalid;
}

void Enumeration::write(const VendorDatabase& database) const {
  sqlite::RowWriter rows = database.table(table_, kColumns);
  for (const auto& [name, number] : entries_) rows.add(number, name);
  rows.finish();
}

const Enumerations& enumerations() {
  static const Enumerations all{
      {"ENUM_HCCL_DATA_TYPE",
       "INT8,INT16,INT32,FP16,FP32,INT64,UINT64,UINT8,UINT16,UINT32,FP64,BFP16,INT128,HIF8=14,FP8E4M3,"
       "FP8E5M2,FP8E8M0,RESERVED=255,N/A=65534,INVALID_TYPE"},
      {"ENUM_HCCL_LINK_TYPE",
       "ON_CHIP,HCCS,PCIE,ROCE,SIO,HCCS_SW,STANDARD_ROCE,UB,UBoE,RESERVED=255,N/A=65534,INVALID_TYPE"},
      {"ENUM_HCCL_TRANSPORT_TYPE", "SDMA,RDMA,LOCAL,UB,ROCE,RESERVED=255,N/A=65534,INVALID_TYPE"},
      {"ENUM_HCCL_RDMA_TYPE", "RDMA_SEND_NOTIFY,RDMA_SEND_PAYLOAD,RESERVED=255,N/A=65534,INVALID_TYPE"},
      {"ENUM_MSTX_EVENT_TYPE", "marker,push/pop,start/end,marker_ex"},
      {"ENUM_MODULE",
       "SLOG,IDEDD,SCC,HCCL,FMK,CCU,DVPP,RUNTIME,CCE,HDC,DRV,NET,DEVMM=22,KERNEL,LIBMEDIA,CCECPU,ROS=27,HCCP,"
       "ROCE,TEFUSION,PROFILING,DP,APP,TS,TSDUMP,AICPU,LP,TDT,FE,MD,MB,ME,IMU,IMP,GE,CAMERA=47,ASCENDCL,"
       "TEEOS,"
       "ISP,SIS,HSM,DSS,PROCMGR,BBOX,AIVECTOR,TBE,FV,TUNE=60,HSS,FFTS,OP,UDF,HICAID,TSYNC,AUDIO,TPRT,"
       "ASCENDCKERNEL,ASYS,ATRACE,RTC,SYSMONITOR,AMP,ADETECT,MBUFF,CUSTOM"}};
  return all;
}

void add_enumerations(const VendorDatabase& database) {
  const Enumerations& all = enumerations();
  for (const Enumeration& enumeration :
       {all.data_types, all.links, all.transports, all.rdma_kinds, all.mark_kinds, all.modules,
        Enumeration("ENUM_API_TYPE", "runtime=5000,communication=5500,node=10000,model=15000,acl=20000"),

        Enumeration("ENUM_OVERLAP_ANALYSIS_TYPE",
                    "COMPUTE,COMMUNICATION,COMM_NOT_OVERLAP_COMP,FREE,RESERVE=65535")}) {
    enumeration.write(database);
  }
  sqlite::RowWriter directions = database.table("ENUM_MEMCPY_OPERATION", kColumns);
  for (std::size_t number = 0; number < kCopyDirections.size(); ++number)
    directions.add(number, kCopyDirections[number]);
  directions.add(kOtherDirection, "other");
  directions.finish();
}

}  // namespace npuscope::profile::database
