function(seamoon_add_cuda_backend target)
endfunction()
